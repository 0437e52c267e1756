//! A picture in words, for those who cannot see it.

use itertools::Itertools;

use crate::action::Layout;
use crate::episode::Episode;
use crate::evidence::ImageId;
use crate::text::{Language, clip, single_spaced};
use crate::work::Carrier;

const MAX_FACTS: usize = 12;
const MAX_CHARS: usize = 1500;

fn kind(layout: Layout, language: Language) -> &'static str {
    let (english, chinese) = match layout {
        Layout::Bars | Layout::Ranking => ("Bar chart", "条形图"),
        Layout::Chart => ("Line chart", "折线图"),
        Layout::Area => ("Area chart", "面积图"),
        Layout::Scatter => ("Scatter plot", "散点图"),
        Layout::Histogram => ("Histogram", "直方图"),
        Layout::Pie => ("Pie chart", "饼图"),
        Layout::Heatmap => ("Heat map", "热力图"),
        Layout::Map => ("Map", "地图"),
        Layout::Timeline => ("Timeline", "时间线"),
        Layout::Steps => ("Steps", "步骤"),
        Layout::Flow => ("Flow chart", "流程图"),
        Layout::Labels => ("Labelled diagram", "标注图"),
        Layout::Qr => ("QR code", "二维码"),
        Layout::Table | Layout::Comparison => ("Table", "表格"),
        _ => ("Figures", "数据"),
    };
    language.pick(english, chinese)
}

fn of_page(carrier: &Carrier, language: Language) -> Vec<String> {
    let (page, colon) = (&carrier.page, language.pick(": ", "："));
    if page.code().is_some() {
        return vec![single_spaced(&carrier.text)];
    }
    let readings =
        carrier.drawn.iter().map(|drawn| format!("{}{colon}{}", kind(drawn.layout, language), drawn.reading));
    let facts = carrier.facts.iter().take(MAX_FACTS).map(|fact| {
        let is_plain =
            carrier.facts.iter().all(|other| other.label == fact.label) && !fact.subject.is_empty();
        let label = if is_plain { "" } else { &fact.label };
        [&fact.subject, label, fact.shown()].into_iter().filter(|part| !part.is_empty()).join(" ")
    });
    let cut = (carrier.facts.len() > MAX_FACTS).then(|| "…".to_owned());
    let kinds = page.blocks.iter().filter_map(|block| block.layout);
    let diagrams =
        kinds.filter(|layout| matches!(layout, Layout::Steps | Layout::Flow | Layout::Labels | Layout::Qr));
    // Only what is printed, so that a worksheet does not give its answers away.
    let printed = crate::text::squeezed(&carrier.text);
    let is_said = |text: &&str| {
        *text != page.title && carrier.facts.iter().all(|fact| fact.subject != *text && fact.label != *text)
    };
    let wording = page
        .wording()
        .into_iter()
        .filter(is_said)
        .filter(|text| printed.contains(&crate::text::squeezed(text)));
    std::iter::once(page.title.clone())
        .chain(readings)
        .chain(diagrams.filter(|_| carrier.drawn.is_empty()).map(|layout| kind(layout, language).to_owned()))
        .chain([
            facts.chain(cut).join(language.pick("; ", "；")),
            wording.unique().join(language.pick("; ", "；")),
        ])
        .collect()
}

impl Episode {
    pub(crate) fn alt(&self, image: ImageId) -> String {
        let (language, draft) = (self.language(), self.draft(image));
        let carrier = self.carrier(draft.and_then(|draft| draft.carrier).unwrap_or(image));
        // The request of an edit may name just what it took out.
        let painting =
            draft.map(|_| match self.settings.edit.is_some() || self.draft(self.original(image)).is_none() {
                true => language.pick("An edited picture", "经过编辑的图片").to_owned(),
                false => self.evidence.pictures[image.index()].caption.clone(),
            });
        let parts =
            painting.into_iter().chain(carrier.into_iter().flat_map(|carrier| of_page(carrier, language)));
        let sentences = parts.filter(|part| !part.trim().is_empty()).unique().map(|part| {
            let stop = if part.ends_with(['.', '。', '?', '？', '!', '！', '…']) {
                ""
            } else {
                language.pick(".", "。")
            };
            single_spaced(&crate::bidi::without_controls(&part)) + stop
        });
        clip(&sentences.collect_vec().join(language.pick(" ", "")), MAX_CHARS)
    }
}
