//! Starting a run, an edit or a revision.

use std::path::PathBuf;

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use veduta_core::action::Theme;
use veduta_core::adjustment::Adjustment;
use veduta_core::settings::{Format, Region};

use super::failure::{Answer, Failure};
use super::runs::Accepted;
use super::studio::example_library;
use super::uploads::Form;
use super::{Server, Shared, retries};
use crate::launch::{BrandFile, Documents, Order, Place, REFRESH, Ticket, Upload};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Order")]
pub struct Wish {
    /// Needed, except with `adjust` or `refresh`.
    request: String,
    /// Such as "1536x1024", "A4" or "50x70cm".
    size: Option<String>,
    /// Several, each laid out anew.
    sizes: Vec<String>,
    formats: Vec<Format>,
    count: Option<usize>,
    theme: Option<Theme>,
    /// Stop before the first painting.
    review: bool,
    /// Edit the first picture.
    edit: bool,
    /// Data URLs.
    images: Vec<String>,
    /// A data URL.
    mask: Option<String>,
    region: Option<Region>,
    /// The run to change.
    revises: Option<String>,
    /// The one slot of it that may be painted.
    only: Option<String>,
    /// With `revises`: a change that needs no model.
    adjust: Option<Adjustment>,
    /// With `revises`: the same page, on the files as they now are. Any documents take the place of its own.
    refresh: bool,
    /// A run to begin again with this request, and with its own pictures, documents and settings.
    retries: Option<String>,
    /// Saved names to use.
    cast: Vec<String>,
    /// Add the example library.
    example: bool,
    /// Answer only once the run has ended or stopped.
    wait: bool,
}

/// A brand file comes with the fonts and the logo that it names. Nothing is read from the server's disk.
fn brand_in(sent: Vec<Upload>) -> Answer<Option<BrandFile>> {
    let Some(file) = sent.iter().find(|file| file.name.to_lowercase().ends_with(".toml")).or(sent.first())
    else {
        return Ok(None);
    };
    let open = |name: &str| {
        let found = sent.iter().find(|file| Some(file.name.as_str()) == name.rsplit(['/', '\\']).next());
        found
            .cloned()
            .ok_or_else(|| crate::wrong(format!("the brand names {name}; send that as another `brand` file")))
    };
    Ok(Some(BrandFile::parse(file.clone(), open)?))
}

impl Wish {
    fn check(&self, has_pictures: bool, has_mask: bool) -> Answer<()> {
        let (is_revision, is_marked) = (self.revises.is_some(), has_mask || self.region.is_some());
        let kinds = [!self.request.is_empty(), self.adjust.is_some(), self.refresh];
        Err(Failure::invalid(match () {
            () if !is_revision && (self.edit && !has_pictures || !self.edit && is_marked) => {
                "an edit needs a picture, and a mask or region needs `edit` or `revises`"
            }
            () if kinds.into_iter().filter(|is_given| *is_given).count() > 1 => {
                "give one of `request`, `adjust` and `refresh`"
            }
            () if self.refresh && !is_revision => "`refresh` draws a run again; name it in `revises`",
            () if self.retries.is_some() && is_revision => "give `retries` or `revises`, and not both",
            () => return Ok(()),
        }))
    }
}

/// The libraries that come with an order.
async fn libraries(server: &Server, wish: &Wish, sent: Vec<Upload>) -> Answer<Vec<PathBuf>> {
    let (jobs, store) = (&server.jobs, server.jobs.store());
    let mut documents = Documents::sent(store, sent)?;
    if let Some(earlier) = wish.revises.as_ref().filter(|_| wish.refresh).or(wish.retries.as_ref()) {
        documents =
            Documents::kept_in(store, &jobs.documents_of(&store.resolve(earlier)?)?)?.renewed(documents);
    }
    let folder = documents.keep(store)?;
    if let Some(folder) = &folder {
        super::tables::check_readable(&*jobs.launcher_with(vec![folder.clone()]).await?)?;
    }
    Ok(folder.into_iter().chain(wish.example.then(|| example_library(store)).transpose()?).collect())
}

async fn start(
    server: &Server,
    place: Place,
    mut form: Form,
    ticket: Option<Ticket>,
) -> Answer<(String, bool)> {
    let (mut pictures, mask, sent) = (
        form.take_files(&["image", "images"])?,
        form.take_files(&["mask"])?.pop(),
        form.take_files(&["document"])?,
    );
    let brand = brand_in(form.take_files(&["brand"])?)?;
    if let Some((name, _)) = form.files.first() {
        return Err(Failure::invalid(format!(
            "there is no file field `{name}`; use image, mask, document or brand"
        )));
    }
    let wish: Wish = form.parse("order")?;
    let mut inline = Form {
        fields: json!({ "images": wish.images, "mask": wish.mask }).as_object().cloned().unwrap_or_default(),
        files: Vec::new(),
    };
    pictures.extend(inline.take_files(&["images"])?);
    let mask = mask.or(inline.take_files(&["mask"])?.pop());
    wish.check(!pictures.is_empty(), mask.is_some())?;
    let _pause = server.jobs.store().pause_sweeps()?;
    let documents = libraries(server, &wish, sent).await?;
    let sizes = wish.size.iter().chain(&wish.sizes).map(|size| size.parse());
    let sizes = sizes.collect::<Result<_, _>>().map_err(Failure::invalid)?;
    let Wish { request, count, theme, review, region, revises, only, cast, retries, formats, .. } = wish;
    let order = Order {
        request: if wish.refresh { REFRESH.into() } else { request },
        is_edit: wish.edit && revises.is_none(),
        is_refresh: wish.refresh,
        adjustment: wish.adjust,
        pictures,
        region,
        mask,
        revises,
        retries,
        only,
        sizes,
        formats,
        brand,
        count,
        theme,
        cast,
        review,
        ticket,
        ..Order::default()
    };
    Ok((server.jobs.submit(place, order, documents).await?, wish.wait))
}

pub async fn create(server: Shared, request: Request) -> Answer<(StatusCode, Json<Accepted>)> {
    let key = request.headers().get("idempotency-key").map(|key| key.as_bytes().to_vec());
    // A body is read only where there is room for its run.
    let place = server.jobs.reserve()?;
    let form = Form::read(request).await?;

    let ticket = key.map(|key| {
        let fields = json!(form.fields).to_string();
        let files = form.files.iter().map(|(_, file)| file.bytes.as_slice());
        Ticket { fingerprint: retries::fingerprint(files.chain([fields.as_bytes(), &key])), is_keyed: true }
    });
    let client =
        ticket.map(|ticket| server.retries.admit(ticket, |run| server.jobs.store().resolve(run).is_ok()));
    let (served, own) =
        (client.as_ref().map(|client| client.run.clone()).unwrap_or_default(), server.0.clone());
    // In a task of its own, so that the run is on record for a repeat even if this client hangs up now.
    let join = async move {
        let mut waits = false;
        let begin = async || {
            let (run, wait) = start(&own, place, form, ticket).await?;
            waits = wait;
            Answer::Ok(run)
        };
        let run = served.get_or_try_init(begin).await?.clone();
        Answer::Ok((run, waits))
    };
    let (run, waits) = tokio::spawn(join).await??;
    if waits {
        server.jobs.wait(&run).await;
    }
    Ok((StatusCode::ACCEPTED, Json(Accepted { run })))
}
