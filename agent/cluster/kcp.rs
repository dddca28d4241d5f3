//! Looks up what a request across the logical clusters of a kcp shard needs.

use std::time::Duration;

use super::api::{Api, ApiError};
use super::resource::{Resource, check_name};
use crate::model::value::Value;

/// Every shard binds kcp's own APIs in this logical cluster.
const SHARD_CLUSTER: &str = "/clusters/system:shard";
const PATIENCE: Duration = Duration::from_secs(10);

/// The identity of the APIExport that serves a resource, from the shard's APIBinding named after its group.
pub async fn identity_hash(api: &Api, resource: &Resource) -> Result<Option<String>, ApiError> {
    for version in ["v1alpha2", "v1alpha1"] {
        let path = format!("/apis/apis.kcp.io/{version}/apibindings/{}", resource.group);
        let binding: Value = match api.get_below(SHARD_CLUSTER, &path, PATIENCE).await {
            Ok(body) => serde_json::from_slice(&body).unwrap_or_default(),
            Err(error) if error.is_general() => return Err(error),
            Err(_) => continue,
        };
        let mut bound = binding.get("status").get("boundResources").items().iter();
        let ours =
            bound.find(|it| it.get("group").str() == resource.group && it.get("resource").str() == resource.plural);
        let hash = ours.map_or("", |ours| ours.get("schema").get("identityHash").str());
        return Ok(check_name("identity hash", hash).ok().map(|()| hash.to_owned()));
    }
    Ok(None)
}
