//! What it takes to read across the logical clusters of a kcp shard.

use std::time::Duration;

use kube::config::Kubeconfig;

use super::api::{Api, ApiError};
use super::resource::{Resource, check_name};
use crate::model::value::Value;

/// The context that kcp writes for direct access as `system:masters`, which requests across logical clusters need.
const SHARD_CONTEXT: &str = "shard-base";
/// Every shard binds kcp's own APIs in this logical cluster.
const SHARD_CLUSTER: &str = "/clusters/system:shard";
const PATIENCE: Duration = Duration::from_secs(10);

pub fn spans_logical_clusters(path_prefix: &str) -> bool {
    path_prefix.ends_with('*')
}

/// A server's address without the logical cluster that it may name.
pub fn base_url(server: &str) -> &str {
    server.split("/clusters/").next().unwrap_or(server).trim_end_matches('/')
}

/// `shard-base`, if the kubeconfig has it and its current context leads to the same server.
pub fn shard_context(kubeconfig: &Kubeconfig) -> Option<String> {
    let server = |name: &str| {
        let context = kubeconfig.contexts.iter().find(|context| context.name == name)?.context.as_ref()?;
        let cluster = kubeconfig.clusters.iter().find(|cluster| cluster.name == context.cluster)?;
        cluster.cluster.as_ref()?.server.as_deref().map(base_url)
    };
    let (shard, current) = (server(SHARD_CONTEXT)?, kubeconfig.current_context.as_deref().and_then(server));
    current.is_none_or(|current| current == shard).then(|| SHARD_CONTEXT.to_owned())
}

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
