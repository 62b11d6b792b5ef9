//! Writing an edited body so that whatever did not change keeps its place and its exact text.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use crate::triage::body::{self, BYTE_ORDER_MARK, Json};

/// `original` is the text that `before` was parsed from.
pub fn splice(original: &[u8], before: &Json, after: &Json) -> Result<Vec<u8>, String> {
    if is_same(before, after) {
        return Ok(original.to_vec());
    }
    let text = original.strip_prefix(BYTE_ORDER_MARK).unwrap_or(original);
    let mut out = original[..original.len() - text.len()].to_vec();
    serde_json::from_slice(text)
        .and_then(|text| write(text, before, after, &mut out))
        .map_err(|_| "the body cannot be rewritten faithfully")?;
    Ok(out)
}

fn write(
    text: &RawValue,
    before: &Json,
    after: &Json,
    out: &mut Vec<u8>,
) -> serde_json::Result<()> {
    let separate = |index: usize, out: &mut Vec<u8>| out.extend((index > 0).then_some(b','));
    match (before, after) {
        _ if is_same(before, after) => out.extend_from_slice(text.get().as_bytes()),
        (Json::Obj(old), Json::Obj(new)) => {
            let texts: IndexMap<String, &RawValue> = serde_json::from_str(text.get())?;
            let kept = old.keys().filter(|name| new.contains_key(*name));
            let added = new.keys().filter(|name| !old.contains_key(*name));
            out.push(b'{');
            for (index, name) in kept.chain(added).enumerate() {
                separate(index, out);
                out.extend(body::to_text(name, None));
                out.push(b':');
                match texts.get(&*body::spelling(name)).zip(old.get(name)) {
                    Some((text, old)) => write(text, old, &new[name], out)?,
                    None => out.extend(body::to_text(&new[name], None)),
                }
            }
            out.push(b'}');
        }
        (Json::Arr(old), Json::Arr(new)) => {
            let texts: Vec<&RawValue> = serde_json::from_str(text.get())?;
            out.push(b'[');
            for (index, item) in new.iter().enumerate() {
                separate(index, out);
                match texts.get(index).zip(old.get(index)) {
                    Some((text, old)) => write(text, old, item, out)?,
                    None => out.extend(body::to_text(item, None)),
                }
            }
            out.push(b']');
        }
        _ => out.extend(body::to_text(after, None)),
    }
    Ok(())
}

/// Stricter than jq's `==`, for which `1` and `1.0` are equal, as are numbers that differ only
/// beyond the precision of a float.
pub fn is_same(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Num(a), Json::Num(b)) => a.to_string() == b.to_string(),
        (Json::Arr(a), Json::Arr(b)) => {
            std::sync::Arc::ptr_eq(a, b)
                || a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| is_same(a, b))
        }
        (Json::Obj(a), Json::Obj(b)) => {
            let is_kept = |(name, a)| b.get(name).is_some_and(|b| is_same(a, b));
            std::sync::Arc::ptr_eq(a, b) || a.len() == b.len() && a.iter().all(is_kept)
        }
        _ => a == b,
    }
}

/// Whether a result is within the limits on bodies, and has none of jaq's additions to JSON.
pub fn fits(json: &Json) -> bool {
    fn spend(json: &Json, depth: usize, left: &mut usize) -> bool {
        let cost = 2 + body::text(json).map_or(0, <[u8]>::len);
        let Some(rest) = left.checked_sub(cost).filter(|_| depth <= body::MAX_DEPTH) else {
            return false;
        };
        *left = rest;
        match json {
            Json::Null | Json::Bool(_) => true,
            Json::Num(number) => serde_json::from_str::<&RawValue>(&number.to_string()).is_ok(),
            Json::TStr(text) => std::str::from_utf8(text).is_ok(),
            Json::BStr(_) => false,
            Json::Arr(items) => items.iter().all(|item| spend(item, depth + 1, left)),
            Json::Obj(members) => members.iter().all(|(name, value)| {
                body::text(name).is_some()
                    && spend(name, depth, left)
                    && spend(value, depth + 1, left)
            }),
        }
    }
    spend(json, 0, &mut { body::MAX_DECODED })
}
