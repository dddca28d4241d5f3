//! An image registry on loopback, which serves the image of `tests/real-node` slowly.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::net::{Server, response};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const DELAY: Duration = Duration::from_secs(3);

fn descriptor(media_type: &str, file: &Path) -> Value {
    let sum = Command::new("sha256sum").arg(file).output().unwrap().stdout;
    let digest = format!("sha256:{}", String::from_utf8_lossy(&sum[..64]));
    json!({"mediaType": media_type, "digest": digest, "size": file.metadata().unwrap().len()})
}

/// The node has the image's config and layer already, so it asks for the manifest alone.
pub fn start(image_folder: &Path) -> Server {
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": descriptor("application/vnd.oci.image.config.v1+json", &image_folder.join("image.json")),
        "layers": [descriptor("application/vnd.oci.image.layer.v1.tar", &image_folder.join("layer.tar"))],
    });
    Server::start(None, move |request| {
        let (manifest, is_lookup) = (manifest.to_string(), request.method() == "HEAD");
        async move {
            tokio::time::sleep(if is_lookup { DELAY } else { Duration::ZERO }).await;
            Ok(response(200, MANIFEST, manifest))
        }
    })
}
