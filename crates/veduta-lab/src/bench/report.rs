use itertools::Itertools;
use serde_json::json;

use super::Results;
use crate::task::Bytes;

/// A simulator's token is drawn, so that there is something to look at.
fn thumbnail(picture: &Bytes) -> Option<String> {
    let pixels = veduta_imaging::decode(&picture.0).ok()?;
    let pixels = if pixels.height() == 1 { crate::sim::draw(crate::sim::read(&picture.0)?) } else { pixels };
    Some(veduta_imaging::for_model(&pixels, 256).data_url())
}

/// One self-contained page.
pub fn render(results: &Results) -> String {
    let row = |(at, request): (usize, &String)| {
        let pictures: Vec<Option<String>> =
            results.arms.iter().map(|arm| arm.gallery.get(at)?.as_ref().and_then(thumbnail)).collect();
        json!({ "request": request, "pictures": pictures })
    };
    let groups = results.arms.iter().flat_map(|arm| arm.by_group.keys()).unique().collect_vec();
    let values = json!({ "results": results, "groups": groups, "gallery": results.requests.iter().enumerate().map(row).collect::<Vec<_>>() });
    crate::render("bench.html", include_str!("../../templates/bench.html"), values)
}
