//! jq expressions, compiled once and run within limits. They reach neither the environment nor
//! any file.

mod limits;

use std::sync::Arc;

use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, DataT, Lut, Vars, data::HasLut};
use jaq_json::Val;

pub use limits::on_workers;
use limits::{Limits, Run};

use crate::error::{Error, Result};

const LONGEST_EXPRESSION: usize = 64 << 10;

/// `range` is the one built-in that can go on for ever without evaluating a term, which is when
/// limits are checked. `IN` is jq's and missing from jaq.
const PRELUDE: &str = "
    def range($from; $to; $by): unchecked_range($from; $to; $by) as $number | $number;
    def env: {};";
const EXTRAS: &str = "def IN(values): . as $value | any(values; . == $value);";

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
            filter: on_workers(|| build(code))?.map_err(invalid)?,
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
        "--by" => "'.order.currency'",
        _ => r#"'.currency == "EUR"'"#,
    }
}

fn build(code: &str) -> Result<jaq_core::Filter<Limited>, String> {
    let own = |text| load::parse(text, |parser| parser.defs()).unwrap_or_default();
    let definitions = own(PRELUDE)
        .into_iter()
        .chain(jaq_core::defs())
        .chain(jaq_std::defs())
        .chain(jaq_json::defs())
        .chain(own(EXTRAS));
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
