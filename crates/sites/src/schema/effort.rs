//! Counting the steps of a check before it is made. Where a schema refers to itself, they can double with each level of the
//! value, and nothing could stop the check.

use super::inline::target_of;
use serde_json::{Map, Value};

/// For any value; more for each of its parts; and at most.
const STEPS: (usize, usize, usize) = (20_000, 200, 2_000_000);
/// Each takes room on the stack.
const MOST_LEVELS: usize = 400;

pub fn is_affordable(schema: &Value, value: &Value) -> bool {
    let left = (STEPS.0 + STEPS.1 * size_of(value)).min(STEPS.2);
    Walk { root: schema, left, level: 0 }.visit(schema, value, &[]).is_some()
}

fn size_of(value: &Value) -> usize {
    1 + items_of(value).iter().chain(fields_of(value).map(|(_, field)| field)).map(size_of).sum::<usize>()
}

fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn fields_of(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

struct Walk<'a> {
    root: &'a Value,
    left: usize,
    level: usize,
}

impl Walk<'_> {
    /// Unset once the steps have run out. `open` has the references that were followed for this very value.
    fn visit(&mut self, schema: &Value, value: &Value, open: &[&str]) -> Option<()> {
        self.left = self.left.checked_sub(1).filter(|_| self.level < MOST_LEVELS)?;
        self.level += 1;
        match schema {
            Value::Array(branches) => branches.iter().try_for_each(|branch| self.visit(branch, value, open))?,
            Value::Object(keywords) => {
                // To know what the other keywords have seen, they are run again.
                let runs = 1 + keywords.keys().filter(|key| key.starts_with("unevaluated")).count();
                (0..runs).try_for_each(|_| self.apply(keywords, value, open))?;
            }
            _ => {}
        }
        self.level -= 1;
        Some(())
    }

    fn apply(&mut self, keywords: &Map<String, Value>, value: &Value, open: &[&str]) -> Option<()> {
        let is_declared = |name: &str| keywords.get("properties").is_some_and(|known| known.get(name).is_some());
        keywords.iter().try_for_each(|(key, part)| match (&**key, part) {
            ("$ref", Value::String(reference)) if !open.contains(&&**reference) => {
                self.visit(target_of(reference, self.root)?, value, &[open, &[reference]].concat())
            }
            ("allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else", _) => self.visit(part, value, open),
            ("dependentSchemas" | "dependencies", _) => {
                fields_of(part).try_for_each(|(_, one)| self.visit(one, value, open))
            }
            ("properties", _) => fields_of(value).try_for_each(|(name, field)| self.visit(&part[name], field, &[])),
            ("patternProperties", _) => fields_of(part)
                .try_for_each(|(_, one)| fields_of(value).try_for_each(|(_, field)| self.visit(one, field, &[]))),
            ("additionalProperties" | "unevaluatedProperties", _) => fields_of(value)
                .filter(|(name, _)| !is_declared(name))
                .try_for_each(|(_, field)| self.visit(part, field, &[])),
            ("propertyNames", _) => fields_of(value).try_for_each(|_| self.visit(part, &Value::Null, &[])),
            ("items" | "prefixItems", Value::Array(tuple)) => {
                tuple.iter().zip(items_of(value)).try_for_each(|(one, item)| self.visit(one, item, &[]))
            }
            ("items" | "additionalItems" | "unevaluatedItems" | "contains", _) => {
                items_of(value).iter().try_for_each(|item| self.visit(part, item, &[]))
            }
            _ => Some(()),
        })
    }
}
