//! An API server whose lists are full of small objects. Discovery and watches go to a real one.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Body;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::{Value, json};

use crate::harness::net::{Http, Server, response};
use crate::harness::{Cluster, Credential, kubeconfig, unique};
use crate::wire::JSON;

/// What each namespaced kind holds.
#[derive(Clone, Copy)]
pub struct Stock {
    pub objects: u64,
    pub namespaces: u64,
    /// Of the pods, which were all made long ago.
    pub phase: &'static str,
}

pub struct Stocked {
    pub kubeconfig: PathBuf,
    _server: Server,
}

struct Upstream {
    http: Http,
    url: String,
    token: String,
}

impl Stocked {
    pub fn start(cluster: &Cluster, stock: Stock) -> Self {
        let (http, url, token) =
            (Http::with_tls(cluster.pki.client_config()), cluster.url.clone(), &cluster.admin_token);
        let upstream = Arc::new(Upstream { http, url, token: token.clone() });
        let server = Server::start(Some(cluster.pki.tls()), move |request| answer(upstream.clone(), stock, request));
        let text = kubeconfig::render(&server.url(), Some(&cluster.pki.ca), Credential::Token(token));
        Self { kubeconfig: cluster.dir.write(&unique("kubeconfig"), text), _server: server }
    }
}

impl Upstream {
    async fn get(&self, path: &str) -> io::Result<Response<Body>> {
        let request =
            Request::get(format!("{}{path}", self.url)).header("authorization", format!("Bearer {}", self.token));
        let response = self.http.0.request(request.body(Body::empty()).unwrap()).await;
        Ok(response.map_err(io::Error::other)?.map(Body::new))
    }
}

async fn answer(upstream: Arc<Upstream>, stock: Stock, request: Request<Incoming>) -> io::Result<Response<Body>> {
    let (path, query) = (request.uri().path(), request.uri().query().unwrap_or_default());
    if query.contains("sendInitialEvents") {
        return Ok(response(422, JSON, json!({"kind": "Status", "status": "Failure", "code": 422}).to_string()));
    }
    let (group, plural) = path.rsplit_once('/').unwrap();
    let in_namespace = upstream.get(&format!("{group}/namespaces/default/{plural}")).await?;
    if query.contains("watch=") || !in_namespace.status().is_success() {
        return upstream.get(request.uri().path_and_query().unwrap().as_str()).await;
    }
    let list: Value = serde_json::from_slice(&in_namespace.into_body().collect().await.unwrap().to_bytes()).unwrap();
    let (kind, salt) = (&list["kind"], xxhash_rust::xxh3::xxh3_64(path.as_bytes()) as u32);
    let condition = |name| json!({"type": name, "status": "True", "lastTransitionTime": "2025-01-01T00:00:09Z"});
    let status = match plural {
        "pods" if stock.phase == "Pending" => json!({"phase": "Pending"}),
        "pods" => json!({"phase": stock.phase, "conditions": [condition("Ready")]}),
        "persistentvolumeclaims" => json!({"phase": "Bound"}),
        "jobs" => json!({"succeeded": 1, "conditions": [condition("Complete")]}),
        _ => json!({
            "observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "updatedReplicas": 1, "availableReplicas": 1,
            "conditions": [condition("Available"), condition("AbleToScale")],
        }),
    };
    let item = |index: u64| {
        format!(
            r#"{{"metadata":{{"name":"app-{index}","namespace":"team-{}","uid":"{salt:08x}-0000-4000-8000-{index:012x}",
            "resourceVersion":"1","generation":1,"creationTimestamp":"2025-01-01T00:00:00Z"}},"spec":{{}},"status":{status}}}"#,
            index % stock.namespaces
        )
    };
    let items = (0..stock.objects).map(item).collect::<Vec<_>>().join(",");
    Ok(response(200, JSON, format!(r#"{{"kind":{kind},"metadata":{},"items":[{items}]}}"#, list["metadata"])))
}
