//! The `file` receiver, on what kubectl really prints.

use crate::harness::process::{Process, Scratch, tool};
use crate::harness::*;
use crate::observe::*;

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_dump_gives_the_counts_of_its_moment() {
    let (cluster, api) = (Cluster::shared(), Cluster::shared().namespace("dump"));
    api.apply_object(&workloads::deployment("web", 2, Behavior::Ready));
    api.apply_object(&workloads::pod("crasher", Behavior::CrashLoop));
    api.wait_for_rollout("web");
    api.wait_for(PODS, "crasher", |pod| pod["status"]["containerStatuses"][0]["restartCount"] == 3);
    for format in ["json", "yaml"] {
        let sink = replay(&cluster.kubectl(&["get", "pods,deployments", "-n", &api.namespace, "-o", format]));
        expect_phases(&sink, "Pod", &[("Running", 3)]);
        expect_health(&sink, "Pod", &[("Degraded", 1), ("Healthy", 2)]);
        expect_health(&sink, "Deployment", &[("Healthy", 1)]);
        assert_eq!(sink.spans(&[]).len(), 0, "what had finished before is not measured");
    }
}

#[test]
#[ignore = "needs a control plane: use tests/run"]
fn a_recorded_watch_gives_transitions_and_spans() {
    let (cluster, api, dir) = (Cluster::shared(), Cluster::shared().namespace("recording"), Scratch::new());
    api.apply_object(&workloads::pod("earlier", Behavior::Ready));
    api.wait_for(PODS, "earlier", |pod| pod["status"]["containerStatuses"][0]["ready"] == true);
    let recorders = ["json", "yaml"].map(|format| {
        let mut kubectl = Process::command(tool("kubectl"));
        kubectl.env("KUBECONFIG", cluster.admin_kubeconfig()).env("KUBECACHEDIR", dir.path().join("cache"));
        kubectl.args(["get", "pods", "-n", &api.namespace, "--watch", "--output-watch-events", "-o", format]);
        let path = dir.path().join(format);
        (Process::spawn_split(&mut kubectl, &path, &dir.path().join("kubectl.log")), path)
    });
    let record_until = |word: &str| {
        recorders.each_ref().map(|(_, path)| {
            let is_whole = |text: &String| text.contains(word) && text.ends_with('\n');
            eventually(word, || std::fs::read_to_string(path).unwrap(), is_whole)
        })
    };
    record_until("earlier");
    api.apply_object(&workloads::deployment("web", 2, Behavior::Ready));
    api.wait_for_rollout("web");
    api.delete(PODS, "earlier");
    for recording in record_until("DELETED") {
        let sink = replay(&recording);
        expect_phases(&sink, "Pod", &[("Running", 2)]);
        expect_counts(&sink, "kubevitals.phase.transitions", "to", &[], &[("Running", 2), ("Succeeded", 1)]);
        let wholes = [("stage", "total"), ("result", "success")];
        expect_counts(&sink, DURATION, "lifecycle", &wholes, &[("startup", 2), ("termination", 1)]);
        assert_eq!(sink.spans(&wholes).len(), 3);
    }
}
