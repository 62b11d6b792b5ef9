//! A page as Markdown in which no text can become markup.

use super::terminal::code_line;
use super::{Block, Page, Table, plain};

pub(super) fn render(page: &Page) -> String {
    let blocks = page.blocks.iter().map(|block| match block {
        Block::Heading(text) => format!("### {}\n", escape(text)),
        Block::Line(text) => format!("{}\n", escape(text)),
        Block::Facts(facts) => facts
            .iter()
            .map(|(name, text)| match *name {
                "" => format!("  - {}\n", escape(text)),
                name => format!("- **{}**: {}\n", escape(name), escape(text)),
            })
            .collect(),
        Block::Bullets(items) => items
            .iter()
            .map(|text| format!("- {}\n", escape(text)))
            .collect(),
        Block::Table(table) => grid(table),
        Block::Code(lines) => fenced("text", lines),
        Block::Next { label, command } => format!(
            "{}:\n\n{}",
            escape(label.trim_end_matches(':')),
            fenced("sh", std::slice::from_ref(command))
        ),
    });
    let blocks: Vec<String> = blocks.filter(|block| !block.is_empty()).collect();
    blocks.join("\n")
}

fn grid(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = |numeric: &bool| String::from(if *numeric { "---:" } else { "---" });
    let mut out = row(table.columns.iter().map(|name| escape(name)).collect());
    out += &row(table.numeric_columns().iter().map(rule).collect());
    for cells in &table.rows {
        out += &row(cells.iter().map(|cell| escape(cell)).collect());
    }
    out
}

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, lines: &[String]) -> String {
    let text: String = lines.iter().map(|line| code_line(line) + "\n").collect();
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n")
}

fn escape(text: &str) -> String {
    let chars: Vec<char> = plain(text.trim()).chars().collect();
    let is_word = |at: usize| chars.get(at).is_some_and(|c| c.is_alphanumeric());
    let after_digits = chars.iter().take_while(|c| c.is_ascii_digit()).count();
    let mut out = String::with_capacity(text.len());
    for (at, &c) in chars.iter().enumerate() {
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '#' | '$' => true,
            '_' => !(at > 0 && is_word(at - 1) && is_word(at + 1)),
            '-' | '+' | '=' => at == 0 && chars.len() > 1,
            '.' | ')' => at > 0 && at == after_digits && !is_word(at + 1),
            '(' => at > 0 && chars[at - 1] == ']',
            _ => false,
        };
        if is_markup {
            out.push('\\');
        }
        out.push(c);
        // Chat tools page everyone for `@channel` however it is escaped; a word joiner stops that.
        if c == '@' && is_word(at + 1) && !(at > 0 && is_word(at - 1)) {
            out.push_str("&#8288;");
        }
    }
    out
}
