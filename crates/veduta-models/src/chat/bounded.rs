//! rig's transport, with a limit on the size of an answer. Its own reads a body to its end, however long.

use bytes::Bytes;
use rig_core::http_client::{
    Error, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result, StreamingResponse,
};
use rig_reqwest::ReqwestClient;

const MAX_ANSWER_MB: usize = 32;

#[derive(Debug, thiserror::Error)]
#[error("answered with more than {MAX_ANSWER_MB} MB")]
pub struct TooLong;

#[derive(Clone, Debug)]
pub struct Bounded(pub reqwest::Client);

async fn answer_to(request: reqwest::RequestBuilder) -> Result<Response<Bytes>> {
    let (mut answer, mut body) = (request.send().await.map_err(Error::instance)?, Vec::new());
    while let Some(chunk) = answer.chunk().await.map_err(Error::instance)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ANSWER_MB << 20 {
            return Err(Error::instance(TooLong));
        }
    }
    let (status, headers) = (answer.status(), answer.headers().clone());
    if !status.is_success() {
        return Err(Error::non_success_with_details(
            status,
            headers,
            String::from_utf8_lossy(&body).into_owned(),
        ));
    }
    let mut response = Response::new(body.into());
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}

impl HttpClientExt for Bounded {
    fn send<T: Into<Bytes>, U: From<Bytes> + Send + 'static>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static {
        let (head, body) = request.into_parts();
        let request = self.0.request(head.method, head.uri.to_string()).headers(head.headers);
        let request = super::splice::with_body(request, body.into());
        async {
            let request = request.ok_or_else(|| {
                Error::instance(std::io::Error::other("a part of the request was lost before it was sent"))
            })?;
            Ok(answer_to(request).await?.map(|body| Box::pin(async { Ok(body.into()) }) as LazyBody<U>))
        }
    }

    fn send_multipart<U: From<Bytes> + Send + 'static>(
        &self,
        request: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static {
        let client = ReqwestClient::from(self.0.clone());
        async move { client.send_multipart(request).await }
    }

    async fn send_streaming<T: Into<Bytes> + Send>(&self, request: Request<T>) -> Result<StreamingResponse> {
        ReqwestClient::from(self.0.clone()).send_streaming(request).await
    }
}
