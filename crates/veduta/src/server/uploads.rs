//! Request bodies, as multipart or JSON, and the documents in them.

use axum::Json;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header::CONTENT_TYPE;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::failure::{Answer, Failure};
use crate::launch::Upload;

const MAX_PARTS: usize = 300;

#[derive(Default)]
pub struct Form {
    pub fields: Map<String, Value>,
    /// Each with its field's name, in the order sent.
    pub files: Vec<(String, Upload)>,
}

impl Form {
    pub async fn read(request: Request) -> Answer<Self> {
        if !request.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/"))
        {
            let Json(fields) = Json::from_request(request, &())
                .await
                .map_err(|why| Failure::unreadable(why.status(), why.body_text()))?;
            return Ok(Self { fields, files: Vec::new() });
        }
        let mut parts =
            Multipart::from_request(request, &()).await.map_err(|why| Failure::invalid(why.body_text()))?;
        let unreadable = |why: axum::extract::multipart::MultipartError| {
            Failure::unreadable(why.status(), why.body_text())
        };
        let mut form = Self::default();
        while let Some(part) = parts.next_field().await.map_err(unreadable)? {
            // "image[]" and "image[0]" are "image".
            let name = part.name().unwrap_or_default().split('[').next().unwrap_or_default().to_owned();
            match part.file_name().map(|file| file.rsplit(['/', '\\']).next().unwrap_or_default().to_owned())
            {
                Some(file) if name != "order" => form.files.push((
                    name,
                    Upload { name: file, bytes: part.bytes().await.map_err(unreadable)?.into() },
                )),
                _ => {
                    let text = part.text().await.map_err(unreadable)?;
                    match Upload::from_data_url(&text, "picture")
                        .filter(|_| matches!(name.as_str(), "image" | "images" | "mask"))
                    {
                        Some(upload) => form.files.push((name, upload)),
                        None => drop(form.fields.insert(name, text.into())),
                    }
                }
            }
            if form.files.len() + form.fields.len() > MAX_PARTS {
                return Err(Failure::invalid(format!("a request may have at most {MAX_PARTS} parts")));
            }
        }
        Ok(form)
    }

    /// Takes the JSON in the field of this name as further fields.
    pub fn unpacked(mut self, field: &str) -> Answer<Self> {
        if let Some(Value::String(json)) = self.fields.remove(field) {
            self.fields.extend(serde_json::from_str::<Map<_, _>>(&json).map_err(Failure::invalid)?);
        }
        Ok(self)
    }

    pub fn parse<T: DeserializeOwned>(self) -> Answer<T> {
        serde_json::from_value(self.fields.into()).map_err(Failure::invalid)
    }

    /// The files under any of `names`, whether sent as parts or as data URLs.
    pub fn take_files(&mut self, names: &[&str]) -> Answer<Vec<Upload>> {
        let mut files: Vec<Upload> = self
            .files
            .extract_if(.., |(name, _)| names.contains(&name.as_str()))
            .map(|(_, file)| file)
            .collect();
        for given in
            names.iter().filter_map(|name| self.fields.remove(*name)).filter(|given| !given.is_null())
        {
            for entry in if let Value::Array(entries) = given { entries } else { vec![given] } {
                let address = [&entry, &entry["image_url"], &entry["image_url"]["url"], &entry["url"]]
                    .into_iter()
                    .find_map(Value::as_str);
                let upload = address.and_then(|address| {
                    Upload::from_data_url(address, &format!("picture {}", files.len() + 1))
                });
                files.push(upload.ok_or_else(|| Failure::invalid("send each picture as a file or a base64 data URL; addresses, paths and file ids are not read"))?);
            }
        }
        Ok(files)
    }
}
