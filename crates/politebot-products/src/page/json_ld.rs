//! JSON-LD blocks, with the slips that templates make.

use serde_json::{Deserializer, Value};

use super::Problem;

const MAX_TOTAL_BYTES: usize = 2 << 20;

pub(super) fn parse(blocks: &[String], faults: &mut Vec<Problem>) -> Vec<Value> {
    let mut room = MAX_TOTAL_BYTES;
    let mut values = Vec::new();
    for block in blocks.iter().filter(|block| !block.trim().is_empty()) {
        let Some(left) = room.checked_sub(block.len()) else {
            faults.push(Problem::Limit("2 MiB of JSON-LD"));
            continue;
        };
        room = left;
        let read = |json: &str| {
            Deserializer::from_str(json).into_iter().collect::<Result<Vec<Value>, _>>()
        };
        match read(block).or_else(|error| read(&repaired(block)).map_err(|_| error)) {
            Ok(read) => values.extend(read),
            Err(error) if faults.len() < 10 => faults.push(Problem::Json(error.to_string())),
            Err(_) => {}
        }
    }
    values
}

/// Drops comment and CDATA wrappers and trailing commas, and mends line breaks and stray
/// backslashes inside strings.
fn repaired(block: &str) -> String {
    let inner = block.split_once("<![CDATA[").map_or(block, |(_, inner)| inner);
    let inner = inner.rsplit_once("]]>").map_or(inner, |(inner, _)| inner);
    let inner = inner.trim_matches(|c| !matches!(c, '{' | '}' | '[' | ']'));
    if inner.is_empty() {
        return block.into();
    }
    let mut json = String::with_capacity(inner.len());
    let (mut chars, mut is_in_string) = (inner.chars(), false);
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some(next) if "\"\\/bfnrtu".contains(next) => json.extend([c, next]),
                next => json.extend(next),
            },
            ',' if !is_in_string && chars.as_str().trim_start().starts_with(['}', ']']) => {}
            _ if c.is_control() => json.push(' '),
            _ => {
                is_in_string ^= c == '"';
                json.push(c);
            }
        }
    }
    json
}
