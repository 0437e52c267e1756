//! Derived values: arithmetic over cited facts, computed here and never taken on the policy's word.

use std::collections::BTreeMap;
use std::iter::Peekable;

use super::Gate;
use crate::action::Claim;
use crate::fact::{Basis, Fact};
use crate::quantity::{self, Quantity};
use crate::text::{Kind, Token, tokens};

const MAX_TOKENS: usize = 120;

pub fn compute(gate: &Gate, subject: &str, claim: &Claim, formula: &str) -> Result<Fact, String> {
    let mut inputs = BTreeMap::new();
    for (name, input) in &claim.inputs {
        let owner = input.subject.as_deref().unwrap_or(subject);
        let label = input.label.as_deref().unwrap_or(name);
        let fact = gate.cite(owner, label, input.value.as_deref().unwrap_or_default(), &input.source);
        inputs.insert(name.to_lowercase(), fact.map_err(|why| format!("input `{name}`: {why}"))?);
    }
    let words = tokens(&formula.replace('_', "ˍ"));
    if words.len() > MAX_TOKENS {
        return Err(format!("a formula has at most {MAX_TOKENS} names and signs"));
    }
    let mut parser =
        Parser { words: words.iter().peekable(), inputs: &inputs, subject, used: Vec::new(), constants: 0 };
    let result = parser.sum().and_then(|result| match parser.words.next() {
        Some(extra) => {
            Err(format!("`{}` is out of place; use + - * / and brackets, and whole constants", extra.folded))
        }
        None if parser.used.is_empty() => Err("it uses none of its `inputs`".into()),
        None if !result.value.is_finite() => Err("it divides by zero".into()),
        None => Ok(result),
    });
    let result = result.map_err(|why| format!("formula \"{formula}\": {why}"))?;
    let figure = quantity::written(result.value);
    let value = match result.unit.as_str() {
        "" => figure,
        sign @ ("$" | "€" | "£" | "¥") => {
            format!("{sign}{figure}").replace(&format!("{sign}−"), &format!("−{sign}"))
        }
        unit if unit == "%" || unit.starts_with('/') => format!("{figure}{unit}"),
        unit => format!("{figure} {unit}"),
    };
    Ok(Fact {
        subject: subject.to_owned(),
        label: claim.label.trim().to_owned(),
        value,
        source: "formula".into(),
        context: result.in_words.clone(),
        quote: result.in_figures,
        basis: Basis::Computed,
        notes: vec![format!("= {}", result.in_words)],
        quantity: Some(Quantity { value: result.value, unit: result.unit, step: 0.0 }),
        inputs: parser.used.into_iter().cloned().collect(),
        ..Fact::default()
    })
}

struct Term {
    value: f64,
    unit: String,
    in_words: String,
    in_figures: String,
}

impl Term {
    fn joined(self, sign: &str, right: &Self, value: f64, unit: String) -> Self {
        let (in_words, in_figures) = (
            format!("{} {sign} {}", self.in_words, right.in_words),
            format!("{} {sign} {}", self.in_figures, right.in_figures),
        );
        Self { value, unit, in_words, in_figures }
    }

    fn wrapped(self, open: &str, close: &str) -> Self {
        Self {
            in_words: format!("{open}{}{close}", self.in_words),
            in_figures: format!("{open}{}{close}", self.in_figures),
            ..self
        }
    }
}

struct Parser<'a> {
    words: Peekable<std::slice::Iter<'a, Token>>,
    inputs: &'a BTreeMap<String, Fact>,
    subject: &'a str,
    used: Vec<&'a Fact>,
    constants: usize,
}

impl Parser<'_> {
    fn take(&mut self, signs: &[&str]) -> Option<usize> {
        let next = self.words.peek()?;
        let position = signs.iter().position(|sign| *sign == next.folded)?;
        self.words.next();
        Some(position)
    }

    fn sum(&mut self) -> Result<Term, String> {
        let mut left = self.product()?;
        while let Some(sign) = self.take(&["+", "-", "−"]) {
            let right = self.product()?;
            if left.unit != right.unit {
                return Err(format!("{} and {} are in different units", left.in_figures, right.in_figures));
            }
            let (sign, value) =
                if sign == 0 { ("+", left.value + right.value) } else { ("−", left.value - right.value) };
            left = left.joined(sign, &right, value, right.unit.clone());
        }
        Ok(left)
    }

    fn product(&mut self) -> Result<Term, String> {
        let mut left = self.factor()?;
        while let Some(sign) = self.take(&["*", "×", "/", "÷"]) {
            let right = self.factor()?;
            let (sign, value, unit) = match (sign < 2, left.unit.as_str(), right.unit.as_str()) {
                (true, "", unit) | (true, unit, "") => ("×", left.value * right.value, unit.to_owned()),
                (true, a, b) => ("×", left.value * right.value, format!("{a}·{b}")),
                (false, a, b) if a == b => ("÷", left.value / right.value, String::new()),
                (false, unit, "") => ("÷", left.value / right.value, unit.to_owned()),
                (false, a, b) => ("÷", left.value / right.value, format!("{a}/{b}")),
            };
            left = left.joined(sign, &right, value, unit);
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Term, String> {
        if self.take(&["("]).is_some() {
            let inner = self.sum()?;
            self.take(&[")"]).ok_or("a bracket is not closed")?;
            return Ok(inner.wrapped("(", ")"));
        }
        if self.take(&["-", "−"]).is_some() {
            let inner = self.factor()?;
            return Ok(Term { value: -inner.value, ..inner.wrapped("−", "") });
        }
        let mut name = self.words.next().ok_or("it ends too soon")?.folded.replace('ˍ', "_");
        while let Some(more) = self.words.next_if(|word| word.kind == Kind::Han) {
            name.push_str(&more.folded);
        }
        if let Ok(constant) = name.parse::<u64>() {
            // Any other constant would be a way to typeset a number that no source gives.
            self.constants += 1;
            if self.constants > 2 {
                return Err("it may have at most two constants".into());
            }
            let power_of_ten = name.trim_end_matches('0') == "1";
            if !power_of_ten && constant != self.inputs.len() as u64 {
                return Err(format!(
                    "the constant {constant} has no source; only powers of ten and the number of inputs may be written, so cite it as an input"
                ));
            }
            return Ok(Term {
                value: constant as f64,
                unit: String::new(),
                in_words: name.clone(),
                in_figures: name,
            });
        }
        let fact = self.inputs.get(&name).ok_or_else(|| format!("`{name}` is not among its `inputs`"))?;
        let quantity = fact
            .quantity
            .as_ref()
            .ok_or_else(|| format!("`{name}` (\"{}\") is not one number", fact.value))?;
        if !self.used.contains(&fact) {
            self.used.push(fact);
        }
        // The source's own label, so that a wrong input cannot hide behind the policy's name for it.
        let label = if fact.source_label.is_empty() { &fact.label } else { &fact.source_label };
        let label = match &super::telling_parts(label)[..] {
            [.., key] if key.starts_with(char::is_uppercase) => (*key).to_owned(),
            parts => parts.join(" › "),
        };
        let in_words =
            if fact.subject == self.subject { label } else { format!("{label} ({})", fact.subject) };
        Ok(Term {
            value: quantity.value,
            unit: quantity.unit.clone(),
            in_words,
            in_figures: fact.value.clone(),
        })
    }
}
