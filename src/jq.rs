//! jq expressions, compiled once and run within limits. They reach neither the environment nor
//! any file.

mod last_resort;
mod limits;

use std::sync::Arc;

use jaq_core::load::parse::{BinaryOp as Op, Def, Term};
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, DataT, Lut, Vars, data::HasLut};
use jaq_json::Val;

pub use limits::filter_map;
use limits::{Limits, Run, on_workers};

use crate::error::{Error, Result};

const LONGEST_EXPRESSION: usize = 64 << 10;

struct Limited;

#[derive(Clone, Copy)]
struct Data<'a> {
    terms: &'a Lut<Limited>,
    run: &'a Run<'a>,
}

impl DataT for Limited {
    type V<'a> = Val;
    type Data<'a> = Data<'a>;
}

impl<'a> HasLut<'a, Limited> for Data<'a> {
    /// The interpreter asks for this before every term that it evaluates.
    fn lut(&self) -> &'a Lut<Limited> {
        self.run.check();
        self.terms
    }
}

/// Shared between threads.
pub struct Program {
    filter: jaq_core::Filter<Limited>,
    limits: Arc<Limits>,
}

/// An expression's outputs. `Err` stands for an error, whose text would quote the input.
pub type Outputs<'a> = &'a mut dyn Iterator<Item = Result<Val, Failed>>;

pub struct Failed;

impl Program {
    /// `flag` names the expression in errors, which never quote it: it can hold payload values.
    pub fn compile(flag: &'static str, code: &str) -> Result<Self> {
        let invalid = |flaw: String| {
            Error::usage(format!("{flag} is not a valid jq expression: {flaw}")).hint(format!(
                "put it in single quotes, as in {flag} {}",
                example(flag)
            ))
        };
        if code.trim().is_empty() {
            return Err(invalid("it is empty".into()));
        } else if code.len() > LONGEST_EXPRESSION {
            return Err(invalid("it is longer than 64 KiB".into()));
        }
        Ok(Self {
            filter: on_workers(|| build_like_jq(code))?.map_err(invalid)?,
            limits: Limits::start(flag)?,
        })
    }

    /// Hands the outputs to `take`. Fails if this run, or an earlier one, went past a limit.
    pub fn run<T: Send>(
        &self,
        input: Val,
        take: impl FnOnce(Outputs<'_>) -> T + Send,
    ) -> Result<T> {
        self.limits.enforce(|run| {
            let terms = &self.filter.lut;
            let context = Ctx::<Limited>::new(Data { terms, run }, Vars::new([]));
            let outputs = self.filter.id.run((context, input));
            take(&mut outputs.map(|output| output.map_err(|_| Failed)))
        })
    }
}

fn example(flag: &str) -> &'static str {
    match flag {
        "--edit" => r#"'.currency = "EUR"'"#,
        _ => r#"'.currency == "EUR"'"#,
    }
}

/// Built as typed first, so that errors point into the operator's own text.
fn build_like_jq(code: &str) -> Result<jaq_core::Filter<Limited>, String> {
    let as_typed = build(code, None)?;
    // jaq takes a syntax tree only as part of its library, which lives as long as the process.
    let Some(mut body) = load::parse(&*code.to_owned().leak(), |parser| parser.term()) else {
        return Ok(as_typed);
    };
    if !create_parents(&mut body) {
        return Ok(as_typed);
    }
    let (name, args) = ("_main", Vec::new());
    build(name, Some(Def { name, args, body }))
}

/// Makes assignments create missing parents, as jq's do. Says whether there were any.
fn create_parents(term: &mut Term<&'static str>) -> bool {
    let parts: Vec<&mut Term<_>> = match term {
        Term::BinOp(left, _, right) => vec![left, right],
        Term::Call(_, arguments) | Term::Fold(_, _, _, arguments) => arguments.iter_mut().collect(),
        Term::Def(all, rest) => all
            .iter_mut()
            .map(|def| &mut def.body)
            .chain([&mut **rest])
            .collect(),
        Term::IfThenElse(branches, otherwise) => {
            let results = branches.iter_mut().map(|(_, result)| result);
            results.chain(otherwise.as_deref_mut()).collect()
        }
        Term::TryCatch(inner, _) | Term::Arr(Some(inner)) => vec![inner],
        _ => Vec::new(),
    };
    let changed_parts = parts
        .into_iter()
        .map(create_parents)
        .filter(|changed| *changed)
        .count();
    let Term::BinOp(paths, Op::Assign | Op::Update | Op::UpdateMath(_) | Op::UpdateAlt, _) = term
    else {
        return changed_parts > 0;
    };
    let paths = (**paths).clone();
    *term = Term::Call("_with_parents", vec![paths, std::mem::take(term)]);
    true
}

fn build(code: &str, main: Option<Def<&'static str>>) -> Result<jaq_core::Filter<Limited>, String> {
    let own = |text| load::parse(text, |parser| parser.defs()).unwrap_or_default();
    let definitions = own(include_str!("jq/before.jq"))
        .into_iter()
        .chain(jaq_core::defs())
        .chain(jaq_std::defs())
        .chain(jaq_json::defs())
        .chain(own(include_str!("jq/after.jq")))
        .chain(main);
    let natives = jaq_core::funs::<Limited>()
        .chain(jaq_std::funs())
        .chain(jaq_json::funs())
        .filter(|(name, ..)| *name != "env")
        .map(|(name, arguments, native)| match name {
            "range" => ("unchecked_range", arguments, native),
            _ => (name, arguments, native),
        });
    let place = |part: &str| {
        let offset = (part.as_ptr() as usize).wrapping_sub(code.as_ptr() as usize);
        match code.get(..offset).filter(|_| !part.is_empty()) {
            Some(before) => format!("at character {}", before.chars().count() + 1),
            None => "at its end".to_owned(),
        }
    };
    let arena = Arena::default();
    let loaded = Loader::new(definitions).load(&arena, File { code, path: () });
    let modules = loaded.map_err(|files| {
        let expected = |what: &str, part| format!("expected {what} {}", place(part));
        let flaw = files.iter().find_map(|(_, error)| match error {
            load::Error::Io(_) => Some("it cannot import files".to_owned()),
            load::Error::Lex(all) => all.first().map(|(what, at)| expected(what.as_str(), at)),
            load::Error::Parse(all) => all.first().map(|(what, at)| expected(what.as_str(), at)),
        });
        flaw.unwrap_or_default()
    })?;
    if load::import(&modules, |_| Err(String::new())).is_err() {
        return Err("it cannot import files".into());
    }
    Compiler::default()
        .with_funs(natives)
        .compile(modules)
        .map_err(|files| {
            let first = files.iter().flat_map(|(_, undefined)| undefined).next();
            let flaw = |(name, kind): &(&str, jaq_core::compile::Undefined)| {
                format!(
                    "unknown {} {} (text needs double quotes)",
                    kind.as_str(),
                    place(name)
                )
            };
            first.map(flaw).unwrap_or_default()
        })
}
