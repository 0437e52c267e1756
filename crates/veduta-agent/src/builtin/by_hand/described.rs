//! A change by hand in words, to stand among its run's requests.

use itertools::Itertools;
use serde::Deserialize;
use veduta_core::adjustment::Adjustment;
use veduta_core::episode::Episode;
use veduta_typeset::Sheet;

use super::picture_of;
use crate::tools::compose::name_at;

/// `parent` is the run that it changes. `look` names any new theme, brand or size.
pub fn described(parent: &Episode, adjustment: &Adjustment, look: Vec<String>) -> String {
    let Adjustment {
        title,
        subtitle,
        selection,
        layout,
        stacked,
        flat,
        highlight,
        remove,
        move_to,
        undo,
        redo,
        ..
    } = adjustment;
    let block = adjustment.block.unwrap_or(1);
    let name = |mark: usize| {
        let carrier = parent.page_of(picture_of(&parent.ending.as_ref()?.images, adjustment).ok()?)?;
        let sheet = Sheet::deserialize(&carrier.sheet).ok()?;
        name_at(sheet.parts().get(block.checked_sub(1)?)?, mark).map(str::to_owned)
    };
    let parts = [
        selection
            .as_ref()
            .map(|own| format!("show the rows of {}", own.title(&Vec::new(), parent.language()))),
        layout.map(|layout| format!("change the kind of chart to {layout}")),
        stacked.map(|is_so| if is_so { "stack the bars" } else { "set the bars side by side" }.to_owned()),
        flat.map(|is_so| if is_so { "lay the bars flat" } else { "stand the bars up" }.to_owned()),
        highlight.as_ref().map(|names| match names.is_empty() {
            true => "highlight nothing".to_owned(),
            false => format!("highlight only {}", names.join(", ")),
        }),
        remove.map(|mark| format!("remove the mark {}", name(mark).unwrap_or_else(|| mark.to_string()))),
        move_to.map(|place| format!("move block {block} to place {place}")),
        adjustment.delete.then(|| format!("delete the block numbered {block}")),
        (!undo.is_empty()).then(|| format!("take back layer {}", undo.iter().join(", "))),
        (!redo.is_empty()).then(|| format!("bring back layer {}", redo.iter().join(", "))),
        subtitle.as_ref().map(|text| format!("change the subtitle to \"{}\"", text.trim())),
        title.as_ref().map(|text| format!("change the title to \"{}\"", text.trim())),
    ];
    // It opens with no verb, so that it is never taken for an undo.
    match look.into_iter().chain(parts.into_iter().flatten()).join("; ") {
        all if all.is_empty() => "By hand: set it again".to_owned(),
        all => format!("By hand: {all}"),
    }
}
