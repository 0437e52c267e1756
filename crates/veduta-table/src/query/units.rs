//! The unit of a computed value.

use super::plan::{Arithmetic, Expr};
use super::reading::Words;
use crate::text::Language;
use crate::{Kind, Type, unit};

pub fn is_power_of_ten(number: f64) -> bool {
    let power = number.abs().log10();
    (power - power.round()).abs() < 1e-9
}

/// The type of a sum or mean of such values. That of years, or of yeses, is a plain number.
pub fn as_amount(ty: &Type) -> Type {
    if ty.kind.is_measure() { ty.clone() } else { Kind::Number.into() }
}

fn is_plain(ty: &Type) -> bool {
    ty.unit.is_empty() && ty.scale == 1.0
}

/// The type of two values that are added or compared, unless their units differ.
pub fn common(a: &Expr, b: &Expr) -> Result<Type, String> {
    let is_mixed = a.ty.is_mixed || b.ty.is_mixed;
    match () {
        () if is_plain(&a.ty) && !is_plain(&b.ty) => Ok(Type { is_mixed, ..b.ty.clone() }),
        () if is_plain(&b.ty) || (&a.ty.unit, a.ty.scale) == (&b.ty.unit, b.ty.scale) => {
            Ok(Type { is_mixed, ..a.ty.clone() })
        }
        () => {
            let said = |side: &Expr| {
                format!(
                    "\"{}\" is in {}",
                    Words(Language::English).expr(side),
                    side.ty.unit_in(Language::English).unwrap_or_default()
                )
            };
            Err(format!("the units are mixed: {} and {}", said(a), said(b)))
        }
    }
}

/// A percentage is a plain number at a scale of a hundredth.
fn measure(ty: &Type) -> (&str, f64) {
    if ty.unit == "%" { ("", ty.scale / 100.0) } else { (&ty.unit, ty.scale) }
}

fn typed(unit: &str, scale: f64, is_mixed: bool) -> Type {
    let scale = if is_power_of_ten(scale) { 10f64.powi(scale.log10().round() as i32) } else { 1.0 };
    let (unit, scale) =
        match unit::converted_by(unit, 1.0 / scale).filter(|_| scale != 1.0 && !unit.is_empty()) {
            Some(other) => (other, 1.0),
            None if unit.is_empty() && scale == 0.01 => ("%", 1.0),
            None => (unit, scale),
        };
    Type { kind: Kind::Number, unit: unit.to_owned(), scale, is_mixed }
}

/// The type of a value multiplied by a literal.
fn scaled(ty: &Type, factor: f64) -> Type {
    let (unit, scale) = measure(ty);
    match unit::converted_by(unit, factor.abs()).filter(|_| !unit.is_empty()) {
        _ if factor.abs() == 1.0 => as_amount(ty),
        _ if is_power_of_ten(factor) => typed(unit, scale / factor.abs(), ty.is_mixed),
        Some(other) => typed(other, scale, ty.is_mixed),
        None => as_amount(ty),
    }
}

pub fn of_arithmetic(operator: Arithmetic, a: &Expr, b: &Expr) -> Result<Type, String> {
    let ((over, scale), (under, other_scale)) = (measure(&a.ty), measure(&b.ty));
    let is_mixed = a.ty.is_mixed || b.ty.is_mixed;
    Ok(match (operator, a.number(), b.number()) {
        (Arithmetic::Add | Arithmetic::Subtract, ..)
            if a.ty.kind == Kind::YEAR && b.ty.kind != Kind::YEAR =>
        {
            Kind::YEAR.into()
        }
        (Arithmetic::Add | Arithmetic::Subtract, ..) => {
            as_amount(&common(a, b).map_err(|why| format!("{why}. Convert one with its factor first"))?)
        }
        (Arithmetic::Remainder, ..) => as_amount(&a.ty),
        (Arithmetic::Multiply, Some(factor), _) => scaled(&b.ty, factor),
        (Arithmetic::Multiply, _, Some(factor)) => scaled(&a.ty, factor),
        (Arithmetic::Divide, _, Some(divisor)) => scaled(&a.ty, 1.0 / divisor),
        (Arithmetic::Multiply, ..) => {
            let cancelled = [(over, under), (under, over)]
                .into_iter()
                .find_map(|(rate, per)| rate.strip_suffix(&format!("/{per}")));
            let unit = match (over, under) {
                ("", only) | (only, "") => only.to_owned(),
                _ => cancelled.map_or_else(|| format!("{over}·{under}"), str::to_owned),
            };
            typed(&unit, scale * other_scale, is_mixed)
        }
        (Arithmetic::Divide, ..) if a.ty.kind == Kind::Duration && is_plain(&b.ty) => a.ty.clone(),
        (Arithmetic::Divide, ..) => {
            // "100 * a" was taken for a in another unit, where there is one a hundredth its size.
            let (unit, scale) = match unit::conversion(over, under) {
                Some(factor) if is_power_of_ten(factor) => (String::new(), scale * factor),
                _ if under.is_empty() => (over.to_owned(), scale),
                _ => (format!("{over}/{under}"), scale),
            };
            typed(&unit, scale / other_scale, a.ty.is_mixed != b.ty.is_mixed)
        }
    })
}
