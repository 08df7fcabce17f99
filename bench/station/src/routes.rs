//! What each address does. `docs/station.md` lists them.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{CONTENT_SECURITY_POLICY, HeaderValue, LOCATION, SET_COOKIE};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use serde::Deserialize;

use crate::answers::{HTML, Refusal, Response, TEXT, aside, json, query, read_json, stored, whole};
use crate::connections::Connections;
use crate::hub::Hub;
use crate::lookout::Lookout;
use crate::{Access, Order, Workshop, archive, events, explorer, live};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const PAGE: &[(&str, &str, &str)] = &[
    ("/", HTML, include_str!("../page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("/main.js", SCRIPT, include_str!("../page/main.js")),
    ("/common.js", SCRIPT, include_str!("../page/common.js")),
    ("/stop.js", SCRIPT, include_str!("../page/stop.js")),
    ("/follow.js", SCRIPT, include_str!("../page/follow.js")),
    ("/order.js", SCRIPT, include_str!("../page/order.js")),
    ("/launch.js", SCRIPT, include_str!("../page/launch.js")),
    ("/keys.js", SCRIPT, include_str!("../page/keys.js")),
    ("/rig.js", SCRIPT, include_str!("../page/rig.js")),
    ("/print.js", SCRIPT, include_str!("../page/print.js")),
    ("/maps.js", SCRIPT, include_str!("../page/maps.js")),
    ("/run.js", SCRIPT, include_str!("../page/run.js")),
    ("/question.js", SCRIPT, include_str!("../page/question.js")),
    ("/live.js", SCRIPT, include_str!("../page/live.js")),
    ("/history.js", SCRIPT, include_str!("../page/history.js")),
    ("/explorer.js", SCRIPT, include_str!("../page/explorer.js")),
];

pub struct Station {
    pub access: Access,
    pub workshop: Arc<dyn Workshop>,
    pub hub: Arc<Hub>,
    pub lookout: Arc<Lookout>,
    pub connections: Connections,
}

#[derive(Deserialize)]
struct Pause {
    paused: bool,
}

#[derive(Deserialize)]
struct Chosen {
    suite: String,
}

#[derive(Deserialize)]
struct Resume {
    /// From the results' folder.
    folder: String,
}

/// The form that asks for the token. It must do without the page's files, which need that too.
fn log_in(was_wrong: bool) -> Response {
    const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'";
    let page = include_str!("../page/log-in.html");
    let mut response =
        whole(HTML, if was_wrong { page.replace(" hidden>", ">") } else { page.to_owned() });
    *response.status_mut() = StatusCode::UNAUTHORIZED;
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    response
}

impl Station {
    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        // A refusal may be shown in the page's frame. The browser's own error page would keep Escape from Stop.
        self.route(request).await.unwrap_or_else(|refusal| stored(refusal.into_response()))
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Response, Refusal> {
        let (request, body) = request.into_parts();
        match self.access.check(&request) {
            Err(Refusal(StatusCode::UNAUTHORIZED, _)) if request.uri.path() == "/" => {
                return Ok(log_in(query(&request, "token").is_some()));
            }
            checked => checked?,
        }
        self.connections.note_request();
        match request.method {
            Method::GET => self.get(&request).await,
            Method::POST => self.post(&request, body).await,
            _ => Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "use GET or POST".to_owned())),
        }
    }

    async fn get(&self, request: &Parts) -> Result<Response, Refusal> {
        let (path, workshop) = (request.uri.path(), Arc::clone(&self.workshop));
        if let Some((_, kind, text)) = PAGE.iter().find(|(own, ..)| *own == path) {
            return Ok(self.admit(request).unwrap_or_else(|| whole(kind, *text)));
        }
        let filter = archive::filter(request)?;
        let [suite, serial] = ["suite", "dut"].map(|key| query(request, key).unwrap_or_default());
        match path {
            "/api/due" => {
                aside(move || Ok(json(&workshop.due(&suite).map_err(Refusal::bad)?))).await
            }
            "/api/unit" => {
                aside(move || {
                    let last = workshop.last_verdict(&suite, &serial).map_err(Refusal::bad)?;
                    Ok(json(&last.as_ref().map(archive::entry)))
                })
                .await
            }
            "/api/state" => Ok(json(&*self.hub.view.borrow())),
            "/api/live" => Ok(live::news(&self.hub, request, self.access.stop_key())),
            "/api/picture" => {
                let picture = self.hub.picture().ok_or_else(Refusal::not_found)?;
                Ok(stored(whole(
                    archive::media_type(picture.name.as_ref()),
                    picture.bytes.to_vec(),
                )))
            }
            "/api/events" => Ok(events::stream(&self.hub)),
            "/api/suites" => aside(move || Ok(json(&workshop.offers()))).await,
            "/api/runs" => aside(move || archive::list(workshop.results(), &filter)).await,
            "/api/explorer" => aside(move || explorer::first(workshop.five_bar())).await,
            "/results/stats.html" => {
                aside(move || archive::statistics(workshop.results(), &filter)).await
            }
            "/results/export.csv" | "/results/export.jsonl" => {
                let name = std::path::PathBuf::from(path);
                aside(move || archive::export(workshop.results(), &filter, &name)).await
            }
            "/results/history.html" => {
                aside(move || archive::trends(workshop.results(), &filter)).await
            }
            _ => {
                let address =
                    path.strip_prefix("/results/").ok_or_else(Refusal::not_found)?.to_owned();
                aside(move || archive::file(workshop.results(), &address)).await
            }
        }
    }

    /// Moves a token from the address into a cookie.
    fn admit(&self, request: &Parts) -> Option<Response> {
        let cookie = query(request, "token").and_then(|_| self.access.cookie(request))?;
        let mut response = whole(TEXT, "");
        *response.status_mut() = StatusCode::SEE_OTHER;
        response.headers_mut().insert(SET_COOKIE, HeaderValue::from_str(&cookie).ok()?);
        response.headers_mut().insert(LOCATION, HeaderValue::from_static("/"));
        Some(response)
    }

    async fn post(&self, request: &Parts, body: Incoming) -> Result<Response, Refusal> {
        let (hub, workshop) = (&self.hub, Arc::clone(&self.workshop));
        match request.uri.path() {
            "/api/stop" => hub.stop(),
            "/api/pause" => hub.pause(read_json::<Pause>(request, body).await?.paused),
            "/api/answer" => hub.answer(read_json(request, body).await?)?,
            "/api/start" => {
                let order: Order = read_json(request, body).await?;
                hub.launch(workshop, move |workshop, console| workshop.start(&order, console))?;
            }
            "/api/doctor" => {
                let Chosen { suite } = read_json(request, body).await?;
                hub.launch(workshop, move |workshop, console| workshop.doctor(&suite, console))?;
            }
            "/api/readings" => {
                let Chosen { suite } = read_json(request, body).await?;
                return Ok(json(&self.lookout.look(hub, workshop, suite)));
            }
            "/api/resume" => {
                let folder = archive::within(
                    workshop.results(),
                    &read_json::<Resume>(request, body).await?.folder,
                )?;
                hub.launch(workshop, move |workshop, console| workshop.resume(&folder, console))?;
            }
            "/api/explorer" => {
                let question = read_json(request, body).await?;
                return aside(move || {
                    explorer::answer(&question).map(|answer| json(&answer)).map_err(Refusal::bad)
                })
                .await;
            }
            _ => return Err(Refusal::not_found()),
        }
        Ok(json(&*hub.view.borrow()))
    }
}
