//! Which resources an API server has, and what their CRDs say.

use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use http::{Method, header};

use super::api::{Api, ApiError};
use super::resource::{Resource, check_name};
use crate::model::fields::FieldSet;
use crate::model::json;
use crate::model::kind::Kind;
use crate::model::value::Value;

const PATIENCE: Duration = Duration::from_secs(10);
/// The timeout for optional lookups, which must not hold up the watches.
const SHORT_PATIENCE: Duration = Duration::from_secs(3);
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

/// The resources under `/api` and `/apis`, each with the ETag that saves reading them again.
#[derive(Default)]
pub struct Discovery([(String, Vec<Resource>); 2]);

impl Discovery {
    /// Keeps what `is_wanted` accepts, with preferred groups and versions first.
    pub async fn refresh(
        &mut self,
        api: &Api,
        is_wanted: impl Fn(&Resource) -> bool,
    ) -> Result<Vec<Resource>, ApiError> {
        for (root, (etag, resources)) in ["/api", "/apis"].into_iter().zip(&mut self.0) {
            let headers = [(header::ACCEPT, AGGREGATED), (header::IF_NONE_MATCH, etag.as_str())];
            let headers = &headers[..if etag.is_empty() { 1 } else { 2 }];
            let (head, body) = match api.fetch(Method::GET, root, headers, Vec::new(), PATIENCE).await {
                // A server need not have the core group, or offer it across logical clusters.
                Err(error) if root == "/api" && matches!(error.code(), Some(404 | 405)) => continue,
                outcome => outcome?,
            };
            if body.is_empty() && !etag.is_empty() {
                continue;
            }
            let document =
                json::parse(&body, &discovery_fields()).map_err(|error| ApiError::Malformed(error.to_string()))?;
            let is_aggregated = document.get("kind").str() == "APIGroupDiscoveryList";
            *resources = if is_aggregated { aggregated(&document) } else { one_by_one(api, &document).await? };
            resources.retain(&is_wanted);
            resources.shrink_to_fit();
            let new_etag = head.get(header::ETAG).filter(|_| is_aggregated).and_then(|etag| etag.to_str().ok());
            *etag = new_etag.unwrap_or_default().to_owned();
        }
        Ok(self.0.iter().flat_map(|(_, resources)| resources).cloned().collect())
    }
}

fn discovery_fields() -> FieldSet {
    let mut fields = FieldSet::default();
    fields.add_dotted(&["kind", "versions", "groups", "resources", "items.metadata.name", "items.versions.version"]);
    for key in ["resource", "responseKind.kind", "scope", "singularResource", "shortNames", "categories", "verbs"] {
        fields.add_dotted(&[&format!("items.versions.resources.{key}")]);
    }
    fields
}

/// Reads an entry of aggregated or legacy discovery, which differ in some key names. `None` if it can't be watched.
fn resource(group: &str, version: &str, entry: &Value) -> Option<Resource> {
    let either = |new: &Value, old: &str| if new.is_null() { entry.get(old) } else { new }.str().to_owned();
    let plural = either(entry.get("resource"), "name");
    let can = |verb| entry.get("verbs").items().iter().any(|allowed| allowed.str() == verb);
    let names = |key| entry.get(key).items().iter().map(|name| name.str().to_owned());
    (can("list") && can("watch") && check_name("resource", &plural).is_ok()).then(|| Resource {
        group: group.to_owned(),
        version: version.to_owned(),
        plural,
        kind: either(entry.get("responseKind").get("kind"), "kind"),
        namespaced: entry.get("scope").str() == "Namespaced" || entry.get("namespaced").truth() == Some(true),
        categories: names("categories").collect(),
        aliases: names("shortNames").chain([either(entry.get("singularResource"), "singularName")]).collect(),
        ..Resource::default()
    })
}

fn aggregated(document: &Value) -> Vec<Resource> {
    let mut all = Vec::new();
    for group in document.get("items").items() {
        for version in group.get("versions").items() {
            let (group, name) = (group.get("metadata").get("name").str(), version.get("version").str());
            all.extend(version.get("resources").items().iter().filter_map(|entry| resource(group, name, entry)));
        }
    }
    all
}

/// For servers without aggregated discovery. A group that fails is left out: most often it is an unrelated aggregated
/// API whose pod is down. A 429 fails the whole discovery, so that it is retried.
async fn one_by_one(api: &Api, document: &Value) -> Result<Vec<Resource>, ApiError> {
    let mut versions: Vec<(&str, &str)> =
        document.get("versions").items().iter().map(|version| ("", version.str())).collect();
    for group in document.get("groups").items() {
        let preferred = group.get("preferredVersion");
        let others = group.get("versions").items().iter().filter(|version| *version != preferred);
        versions.extend(
            [preferred]
                .into_iter()
                .chain(others)
                .map(|version| (group.get("name").str(), version.get("version").str())),
        );
    }
    let fetch = async |(group, version): (&str, &str)| {
        let path = if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") };
        let list = match api.get(&path, SHORT_PATIENCE).await {
            Err(error) if error.code() == Some(429) => return Err(error),
            outcome => outcome.ok().and_then(|body| json::parse(&body, &discovery_fields()).ok()).unwrap_or_default(),
        };
        Ok(list.get("resources").items().iter().filter_map(|entry| resource(group, version, entry)).collect())
    };
    let each: Vec<Vec<_>> = futures::stream::iter(versions).map(fetch).buffered(8).try_collect().await?;
    Ok(each.concat())
}

/// Probes a resource that is configured without discovery. Only a 404 means no: the watch reports other errors.
pub async fn is_served(api: &Api, resource: &Resource, namespace: Option<&str>) -> Result<bool, ApiError> {
    let (path, accept) = (format!("{}?limit=1", resource.path(namespace)), [(header::ACCEPT, super::api::JSON)]);
    match api.send(Method::GET, &path, &accept, Vec::new(), PATIENCE).await {
        Err(error) if error.is_general() => Err(error),
        outcome => Ok(outcome.err().and_then(|error| error.code()) != Some(404)),
    }
}

/// The UID of `kube-system`, or `None` where that can't be read.
pub async fn cluster_uid(api: &Api) -> Result<Option<String>, ApiError> {
    match api.get("/api/v1/namespaces/kube-system", SHORT_PATIENCE).await {
        Err(error) if error.is_general() => Err(error),
        outcome => {
            let namespace: Option<Value> = outcome.ok().and_then(|body| serde_json::from_slice(&body).ok());
            Ok(namespace
                .map(|namespace| namespace.get("metadata").get("uid").str().to_owned())
                .filter(|uid| !uid.is_empty()))
        }
    }
}

/// The kind, with what its CRD says if there is one that can be read.
pub async fn describe(api: &Api, resource: &Resource) -> Kind {
    let mut kind = resource.to_kind();
    if !resource.may_be_custom() {
        let is_same = |known: &Resource| (&known.group, &known.plural) == (&resource.group, &resource.plural);
        kind.has_status = Resource::well_known().into_iter().find(is_same).and_then(|known| known.has_status);
        return kind;
    }
    let mut fields = FieldSet::default();
    fields.add_dotted(&[
        "spec.versions.name",
        "spec.versions.subresources",
        "spec.versions.schema.openAPIV3Schema.properties.status",
    ]);
    fields.add_dotted(&["spec.versions.schema.openAPIV3Schema.x-kubernetes-preserve-unknown-fields"]);
    let definition =
        definition(api, resource).await.and_then(|body| json::parse(&body, &fields).ok()).unwrap_or_default();
    if let Some(version) = definition
        .get("spec")
        .get("versions")
        .items()
        .iter()
        .find(|version| version.get("name").str() == resource.version)
    {
        let schema = version.get("schema").get("openAPIV3Schema");
        let has_status =
            schema.get("properties").get("status").is_map() || version.get("subresources").get("status").is_map();
        let is_open = schema.get("x-kubernetes-preserve-unknown-fields").truth() == Some(true);
        (kind.enums, kind.has_status) = (enums(schema), (has_status || !is_open).then_some(has_status));
    }
    kind
}

/// Fetches the CRD. A 403 is not retried, since the permission is optional; a busy or unreachable server is.
async fn definition(api: &Api, resource: &Resource) -> Option<Bytes> {
    let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{resource}");
    for attempt in 1.. {
        match api.get(&path, SHORT_PATIENCE).await {
            Ok(body) => return Some(body),
            Err(error) if !error.is_general() && error.code() < Some(502) => break,
            // A server that sheds load is likely to answer soon.
            Err(error) if attempt >= if error.code() == Some(429) { 10 } else { 3 } => {
                tracing::warn!("watching {resource} without the phases that its CRD lists: {error}");
                break;
            }
            Err(_) => tokio::time::sleep(Duration::from_millis(500)).await,
        }
    }
    None
}

fn enums(schema: &Value) -> Value {
    let below = schema.get("properties").entries().iter().map(|(name, property)| (name.clone(), enums(property)));
    match (schema.get("enum"), below.filter(|(_, found)| !found.is_null()).collect::<Vec<_>>()) {
        (Value::Null, below) if !below.is_empty() => Value::Map(below),
        (values, _) => values.clone(),
    }
}
