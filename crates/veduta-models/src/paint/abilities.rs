use serde::{Deserialize, Serialize};
use veduta_core::settings::Size;

use crate::{Error, Options, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MaskRule {
    /// The region is only described in the prompt.
    None,
    /// Transparent where the picture may change.
    Alpha,
    White,
    /// White, in the field `mask_image`, as vLLM-Omni takes it.
    MaskImage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeedRule {
    None,
    Field,
    /// In a tag in the prompt, as stable-diffusion.cpp takes it.
    Prompt,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Sizes {
    /// Any size whose sides are multiples of `step`, within these bounds.
    Grid {
        step: u32,
        least_area: u32,
        most_area: u32,
        longest: u32,
        widest_ratio: f64,
    },
    List(Vec<(u32, u32)>),
}

impl Sizes {
    pub(super) const OPEN: Self = Self::Grid {
        step: 64,
        least_area: 512 * 512,
        most_area: 2048 * 1152,
        longest: 2560,
        widest_ratio: 4.0,
    };

    /// About a megapixel in each of the proportions that Gemini's image models share.
    pub(super) fn by_ratio() -> Self {
        Self::List(RATIOS.iter().map(|(_, size)| *size).collect())
    }

    /// The allowed size that is closest in proportions, and then in area.
    pub fn nearest(&self, (width, height): (u32, u32)) -> (u32, u32) {
        let (ratio, area) = (f64::from(width) / f64::from(height), f64::from(width) * f64::from(height));
        let candidates = match *self {
            Self::List(ref sizes) => sizes.clone(),
            Self::Grid { step, least_area, most_area, longest, widest_ratio } => {
                let sides = || (step..=longest).step_by(step as usize);
                let allowed = |&(w, h): &(u32, u32)| {
                    (least_area..=most_area).contains(&(w * h))
                        && f64::from(w.max(h)) <= widest_ratio * f64::from(w.min(h))
                };
                sides().flat_map(|w| sides().map(move |h| (w, h))).filter(allowed).collect()
            }
        };
        let distance = |&(w, h): &(u32, u32)| {
            let (w, h) = (f64::from(w), f64::from(h));
            // Too small must be enlarged, which loses more than shrinking does.
            let scale = (w * h / area).ln();
            12.0 * (w / h / ratio).ln().abs() + scale.abs() * if scale < 0.0 { 1.5 } else { 1.0 }
        };
        candidates.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or((width, height))
    }
}

const RATIOS: [(&str, (u32, u32)); 10] = [
    ("1:1", (1024, 1024)),
    ("2:3", (848, 1264)),
    ("3:2", (1264, 848)),
    ("3:4", (896, 1200)),
    ("4:3", (1200, 896)),
    ("4:5", (928, 1152)),
    ("5:4", (1152, 928)),
    ("9:16", (768, 1376)),
    ("16:9", (1376, 768)),
    ("21:9", (1584, 672)),
];

pub(super) fn ratio_name(size: (u32, u32)) -> &'static str {
    let nearest = Sizes::by_ratio().nearest(size);
    RATIOS.iter().find(|(_, size)| *size == nearest).map_or("1:1", |(name, _)| name)
}

#[derive(Debug, Clone, PartialEq)]
pub struct Abilities {
    pub sizes: Sizes,
    /// Pictures in one request, the one being edited included.
    pub references: usize,
    pub mask: MaskRule,
    pub seed: SeedRule,
    /// US dollars for one painting, where the config says.
    pub price: Option<f64>,
}

impl Abilities {
    pub(super) fn new(
        sizes: Sizes,
        references: usize,
        mask: MaskRule,
        seed: SeedRule,
        options: &Options,
    ) -> Result<Self> {
        let listed = options.sizes.iter().flatten().map(|size| size.parse().map(Size::pair));
        let listed: Vec<_> = listed
            .collect::<std::result::Result<_, _>>()
            .map_err(|why| Error::Failed(format!("in the painter's `sizes`, {why}")))?;
        Ok(Self {
            sizes: if listed.is_empty() { sizes } else { Sizes::List(listed) },
            references: options.references.unwrap_or(references),
            mask: options.mask.unwrap_or(mask),
            seed: options.seed.unwrap_or(seed),
            price: options.image_price,
        })
    }
}
