//! SigLIP on the CPU. It is fetched and loaded on first need, and each picture is encoded once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::siglip::{Config, Model};
use sha2::{Digest, Sha256};
use tokenizers::Tokenizer;
use tokio::sync::OnceCell;

use super::Encoder;

pub const DEFAULT_MODEL: &str = "google/siglip-base-patch16-224";
const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Hears of a download: bytes so far, and in all.
pub type Progress = Arc<dyn Fn(u64, u64) + Send + Sync>;

pub struct Siglip {
    /// A folder with the model's files, or the name of a Hugging Face model.
    model: String,
    /// For downloads and embeddings.
    folder: PathBuf,
    /// None where nothing may be downloaded.
    progress: Option<Progress>,
    loaded: OnceCell<Result<Arc<Loaded>, String>>,
    /// One at a time: searches that run together want the same pictures, and the model uses every core.
    turn: tokio::sync::Mutex<()>,
}

struct Loaded {
    model: Model,
    config: Config,
    tokenizer: Tokenizer,
}

impl Siglip {
    pub fn new(model: &str, home: &Path, progress: Option<Progress>) -> Self {
        let name: String = model.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
        Self {
            model: model.to_owned(),
            folder: home.join(name),
            progress,
            loaded: OnceCell::new(),
            turn: Default::default(),
        }
    }

    async fn download(&self, name: &str) -> Fallible<()> {
        let progress = self
            .progress
            .as_ref()
            .ok_or("the picture encoder is not downloaded, and --no-web allows no download")?;
        let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
        let client = reqwest::Client::builder()
            .connect_timeout(Duration::from_secs(15))
            .read_timeout(Duration::from_secs(300))
            .build()?;
        let mut response = client
            .get(format!("{}/{}/resolve/main/{name}", hub.trim_end_matches('/'), self.model))
            .send()
            .await?
            .error_for_status()?;
        std::fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        let (mut done, total) = (0, response.content_length().unwrap_or(0));
        while let Some(chunk) = response.chunk().await? {
            std::io::Write::write_all(&mut file, &chunk)?;
            done += chunk.len() as u64;
            progress(done, total);
        }
        Ok(file.persist(self.folder.join(name)).map(drop)?)
    }

    async fn load(&self) -> Fallible<Arc<Loaded>> {
        let own = Path::new(&self.model).is_dir();
        for name in FILES.iter().filter(|name| !own && !self.folder.join(name).exists()) {
            self.download(name).await?;
        }
        let [config, tokenizer, weights] =
            FILES.map(|name| if own { Path::new(&self.model) } else { &self.folder }.join(name));
        let load = move || {
            let config: Config = serde_json::from_slice(&std::fs::read(config)?)?;
            let weights = candle_nn::VarBuilder::from_buffered_safetensors(
                std::fs::read(weights)?,
                DType::F32,
                &Device::Cpu,
            )?;
            Ok(Arc::new(Loaded {
                model: Model::new(&config, weights)?,
                config,
                tokenizer: Tokenizer::from_file(tokenizer)?,
            }))
        };
        tokio::task::spawn_blocking(load).await?
    }

    /// The unit vector that `features` gives, kept under a hash of `input`.
    async fn embed(
        &self,
        input: Vec<u8>,
        features: fn(&Loaded, &[u8]) -> Fallible<Tensor>,
    ) -> Result<Vec<f32>, String> {
        let file = self.folder.join("embeddings").join(format!("{:x}", Sha256::digest(&input)));
        let _turn = self.turn.lock().await;
        if let Some(known) = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(known);
        }
        let loaded = self
            .loaded
            .get_or_init(|| async {
                self.load().await.map_err(|why| format!("{} cannot be loaded: {why}", self.model))
            })
            .await
            .clone()?;
        let encode = move || -> Fallible<Vec<f32>> {
            let vector = features(&loaded, &input)?.squeeze(0)?;
            Ok(vector.broadcast_div(&vector.sqr()?.sum_all()?.sqrt()?)?.to_vec1()?)
        };
        let vector = tokio::task::spawn_blocking(encode)
            .await
            .map_err(|why| why.to_string())?
            .map_err(|why| why.to_string())?;
        // If it cannot be kept, it is only computed again.
        std::fs::create_dir_all(self.folder.join("embeddings"))
            .and_then(|()| std::fs::write(file, serde_json::json!(vector).to_string()))
            .ok();
        Ok(vector)
    }
}

fn picture_features(loaded: &Loaded, bytes: &[u8]) -> Fallible<Tensor> {
    let side = loaded.config.vision_config.image_size;
    let pixels = veduta_imaging::resize(
        &veduta_imaging::flatten(&veduta_imaging::decode(bytes)?, [255; 3]),
        side as u32,
        side as u32,
    );
    let planes =
        (0..3).flat_map(|channel| pixels.pixels().map(move |pixel| f32::from(pixel[channel]) / 127.5 - 1.0));
    Ok(loaded.model.get_image_features(&Tensor::from_vec(
        planes.collect(),
        (1, 3, side, side),
        &Device::Cpu,
    )?)?)
}

fn text_features(loaded: &Loaded, text: &[u8]) -> Fallible<Tensor> {
    let config = &loaded.config.text_config;
    let mut ids =
        loaded.tokenizer.encode(std::str::from_utf8(text)?.to_lowercase(), true)?.get_ids().to_vec();
    // It was trained on text padded to full length, and reads its answer off the last place.
    ids.resize(config.max_position_embeddings, config.pad_token_id);
    Ok(loaded.model.get_text_features(&Tensor::new(ids, &Device::Cpu)?.unsqueeze(0)?)?)
}

#[async_trait]
impl Encoder for Siglip {
    async fn picture(&self, bytes: Vec<u8>) -> Result<Vec<f32>, String> {
        self.embed(bytes, picture_features).await
    }

    async fn text(&self, text: &str) -> Result<Vec<f32>, String> {
        self.embed(text.into(), text_features).await
    }
}
