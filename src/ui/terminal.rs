//! A page as aligned text that fits the terminal, or 80 columns where there is none.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Width, presets};
use console::{Style, Term, TermTarget};
use unicode_width::UnicodeWidthStr;

use super::{Block, Page, Table, plain};

const GAP: u16 = 2;

/// How many columns stdout has.
pub fn width() -> usize {
    columns_of(&Term::stdout()).into()
}

fn columns_of(term: &Term) -> u16 {
    let measured = term.size_checked().map(|(_, columns)| columns);
    let stated = || std::env::var("COLUMNS").ok()?.parse().ok();
    measured.or_else(stated).unwrap_or(80).max(40)
}

pub(super) fn render(page: &Page, term: &Term) -> String {
    let columns = columns_of(term);
    let bold = match term.target() {
        TermTarget::Stderr => Style::new().bold().for_stderr(),
        _ => Style::new().bold(),
    };
    let embolden = |line: &mut String| *line = bold.apply_to(&line).to_string();
    let paragraph = |text: &str| grid(&[vec![text]], columns, GAP, &[]);
    let mut out = String::new();
    let mut previous = None;
    for block in &page.blocks {
        let lines = match block {
            Block::Heading(text) => {
                let mut lines = paragraph(text);
                lines.iter_mut().for_each(embolden);
                lines
            }
            Block::Line(text) => paragraph(text),
            Block::Facts(facts) => {
                let rows: Vec<_> = facts.iter().map(|(name, text)| vec![*name, text]).collect();
                indented(grid(&rows, columns - 2, GAP, &[]))
            }
            Block::Bullets(items) => {
                let rows: Vec<_> = items.iter().map(|text| vec!["-", text]).collect();
                indented(grid(&rows, columns - 2, 1, &[]))
            }
            Block::Table(table) if table.is_too_wide_for(columns) => {
                let record = |row: &Vec<String>| {
                    let cells = table.columns.iter().zip(row).skip(1);
                    let cells: Vec<_> = cells
                        .map(|(name, cell)| format!("{name}: {cell}"))
                        .collect();
                    let mut lines = paragraph(&row[0]);
                    lines.iter_mut().for_each(embolden);
                    lines.extend(indented(grid(
                        &[vec![&cells.join("; ")]],
                        columns - 2,
                        GAP,
                        &[],
                    )));
                    lines
                };
                table.rows.iter().flat_map(record).collect()
            }
            Block::Table(table) => {
                let mut rows = vec![table.columns.clone()];
                let cells = table.rows.iter();
                rows.extend(cells.map(|row| row.iter().map(String::as_str).collect()));
                let mut lines = grid(&rows, columns, GAP, &table.numeric_columns());
                lines.iter_mut().take(1).for_each(embolden);
                lines
            }
            Block::Code(lines) => indented(lines.iter().map(|line| code_line(line)).collect()),
            Block::Next { label, command } => {
                let mut lines = paragraph(&format!("{}:", label.trim_end_matches(':')));
                lines.push(format!("  {}", bold.apply_to(plain(command))));
                lines
            }
        };
        if lines.is_empty() {
            continue;
        }
        if previous.is_some_and(|previous| is_set_apart(previous, block)) {
            out.push('\n');
        }
        for line in lines {
            out.push_str(&line);
            out.push('\n');
        }
        previous = Some(block);
    }
    out
}

pub(super) fn code_line(line: &str) -> String {
    plain(&line.replace('\t', "    ")).into_owned()
}

fn is_set_apart(previous: &Block, block: &Block) -> bool {
    !matches!(
        (previous, block),
        (
            Block::Heading(_) | Block::Line(_),
            Block::Line(_) | Block::Facts(_) | Block::Bullets(_) | Block::Code(_)
        ) | (Block::Next { .. }, Block::Next { .. })
    )
}

fn indented(lines: Vec<String>) -> Vec<String> {
    lines.iter().map(|line| format!("  {line}")).collect()
}

/// Aligns and wraps cells. A word is split only when there is no other way to fit, so that IDs
/// can be copied.
fn grid(rows: &[Vec<&str>], columns: u16, gap: u16, numeric: &[bool]) -> Vec<String> {
    let mut table = comfy_table::Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(columns)
        .add_rows(rows.iter().map(|row| row.iter().map(|cell| plain(cell))));
    let widths = fit(rows, usize::from(columns), usize::from(gap));
    for (index, (column, width)) in table.column_iter_mut().zip(widths).enumerate() {
        let left = if index == 0 { 0 } else { gap };
        column
            .set_padding((left, 0))
            .set_constraint(ColumnConstraint::Absolute(Width::Fixed(
                width as u16 + left,
            )));
        if numeric.get(index) == Some(&true) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let lines = table.lines().filter(|_| !rows.is_empty());
    lines.map(|line| line.trim_end().to_owned()).collect()
}

/// Column widths: narrows the widest columns down to their longest word, and only then further.
fn fit(rows: &[Vec<&str>], columns: usize, gap: usize) -> Vec<usize> {
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let room = columns.saturating_sub(gap * count.saturating_sub(1));
    let (mut widths, mut words) = (vec![1; count], vec![1; count]);
    for (index, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        let cell = plain(cell);
        widths[index] = cell.width().min(columns).max(widths[index]);
        words[index] = cell
            .split(' ')
            .map(str::width)
            .fold(words[index], usize::max);
    }
    // The first column names the row, so it gives way last.
    let mut first_kept = vec![8; count];
    first_kept
        .iter_mut()
        .zip(&words)
        .take(1)
        .for_each(|(floor, word)| *floor = *word);
    for floors in [words, first_kept, vec![2; count]] {
        while widths.iter().sum::<usize>() > room {
            let roomy = (0..count).filter(|&index| widths[index] > floors[index]);
            let Some(widest) = roomy.max_by_key(|&index| widths[index]) else {
                break;
            };
            widths[widest] -= 1;
        }
    }
    widths
}

impl Table {
    /// Whether names would have to be split, in which case each row is better as a paragraph.
    fn is_too_wide_for(&self, columns: u16) -> bool {
        let longest_word = |(index, name): (usize, &&str)| {
            let cells = self.rows.iter().filter_map(|row| row.get(index));
            let words = cells
                .flat_map(|cell| cell.split(' '))
                .chain(name.split(' '));
            words.map(str::width).max().unwrap_or(0) + usize::from(GAP)
        };
        let needed: usize = self.columns.iter().enumerate().map(longest_word).sum();
        self.columns.len() > 2 && needed > usize::from(columns + GAP)
    }

    pub fn add(&mut self, column: &'static str, cells: Vec<String>) {
        self.columns.push(column);
        for (row, cell) in self.rows.iter_mut().zip(cells) {
            row.push(cell);
        }
    }

    /// Adds the column unless that would leave less than `spare` for another.
    pub fn add_if_it_fits(&mut self, column: &'static str, cells: Vec<String>, spare: usize) {
        let needed = cells
            .iter()
            .map(|cell| cell.width())
            .fold(column.width(), usize::max);
        let gap = if spare > 0 { usize::from(GAP) } else { 0 };
        if needed + gap + spare <= self.room() {
            self.add(column, cells);
        }
    }

    /// How wide one more column can be on stdout without any wrapping.
    pub fn room(&self) -> usize {
        let used = self.columns.iter().enumerate().map(|(index, name)| {
            let cells = self.rows.iter().filter_map(|row| row.get(index));
            cells
                .map(|cell| cell.width())
                .fold(name.width(), usize::max)
                + usize::from(GAP)
        });
        width().saturating_sub(used.sum())
    }

    /// Which columns hold only figures, to be aligned on the right.
    pub(super) fn numeric_columns(&self) -> Vec<bool> {
        let is_figure = |cell: &String| {
            let figure = cell.trim_end_matches(['B', 'i', 'K', 'M', 'G']);
            figure.chars().all(|c| "0123456789,.%<>+-? ".contains(c))
        };
        let cells = |index| self.rows.iter().filter_map(move |row| row.get(index));
        (0..self.columns.len())
            .map(|index| index > 0 && cells(index).all(is_figure))
            .collect()
    }
}
