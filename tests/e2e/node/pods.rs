//! Scenarios of single pods and Jobs.

use serde_json::{Value, json};

use super::registry;
use super::scene::*;
use crate::harness::*;
use crate::observe::*;

fn pod(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
}

fn sidecar(name: &str, script: &str) -> Value {
    let mut sidecar = container(name, script);
    sidecar["restartPolicy"] = json!("Always");
    sidecar
}

fn until_restarts(scene: &Scene, name: &str, count: i64) {
    scene.until(&format!("{count} restarts"), || {
        let status = &scene.api.get(PODS, name).unwrap()["status"]["containerStatuses"][0];
        status["restartCount"].as_i64() >= Some(count) && status["state"]["running"].is_object()
    });
}

scenario!(
    crash_loop,
    |scene| {
        scene.watch();
        let mut app = container(
            "app",
            &format!("echo >> /runs/log; [ $(wc -l < /runs/log) -gt 3 ] || {{ sleep 5; exit 1; }}; {SERVE}"),
        );
        app["volumeMounts"] = json!([{"name": "runs", "mountPath": "/runs"}]);
        scene.api.create(&pod("crasher", json!({"containers": [app], "volumes": [{"name": "runs", "emptyDir": {}}]})));
        until_restarts(scene, "crasher", 3);
        assert_eq!(scene.judged_afresh("pods", "crasher"), "Degraded");
        scene.until_health("Pod", "crasher", "Healthy");
        assert_eq!(scene.judged_afresh("pods", "crasher"), "Healthy");
    },
    |seen| {
        let degraded = seen.degraded_once("Pod", "crasher", &["Healthy"]);
        assert!(degraded.body.contains("CrashLoopBackOff: container app keeps crashing, last with exit code 1"));
        let recovered = seen.changes("Pod", "crasher").pop().unwrap();
        assert!(seconds_between(degraded.time_nanos, recovered.time_nanos) > 150.0, "two backoffs, then two minutes");
    }
);

scenario!(
    out_of_memory,
    |scene| {
        scene.watch();
        let mut app = container("app", "sleep 2; exec tail /dev/zero");
        app["resources"] = json!({"limits": {"memory": "32Mi"}});
        scene.api.create(&pod("greedy", json!({"containers": [app]})));
        let helper = container("helper", SERVE);
        scene.api.create(&pod("once", json!({"restartPolicy": "Never", "containers": [helper, app]})));
        until_restarts(scene, "greedy", 2);
        scene.until_health("Pod", "once", "Degraded");
    },
    |seen| {
        for name in ["greedy", "once"] {
            let body = seen.degraded_once("Pod", name, &[]).body;
            assert!(body.ends_with("OOMKilled: container app was OOMKilled under a memory limit of 32Mi"), "{body}");
        }
    }
);

scenario!(
    job_with_sidecar,
    |scene| {
        scene.watch();
        let proxy = sidecar("proxy", "trap 'exit 143' TERM; sleep 9999 & wait");
        for (name, code) in [("fails", 1), ("works", 0)] {
            let worker = container("worker", &format!("sleep 3; exit {code}"));
            let spec = json!({"restartPolicy": "Never", "initContainers": [proxy], "containers": [worker]});
            let spec = json!({"backoffLimit": 0, "template": {"spec": spec}});
            scene
                .api
                .create(&json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}));
        }
        scene.until_health("Job", "fails", "Degraded");
        scene.until_health("Job", "works", "Healthy");
        let listed = scene.api.list_labelled(PODS, "job-name=fails").remove(0);
        let pod = scene.api.get(PODS, listed["metadata"]["name"].as_str().unwrap()).unwrap();
        assert_eq!(pod["status"]["initContainerStatuses"][0]["state"]["terminated"]["exitCode"], 143);
        let verdicts = Agent::with_args(["health", "pod.json"]).file("pod.json", pod.to_string()).run().stdout;
        assert!(verdicts.contains("container worker exited with code 1"), "{verdicts}");
    },
    |seen| {
        assert!(seen.degraded_once("Pod", "fails", &[]).body.ends_with("container worker exited with code 1"));
        assert!(!seen.healths("Pod", "works").contains(&"Degraded".into()), "{:#?}", seen.changes("Pod", "works"));
        assert!(seen.0.spans(&[]).iter().all(|span| !span.error.as_ref().is_some_and(|it| it.contains("proxy"))));
        assert_eq!(seen.wholes("Pod crash").len(), 0);
    }
);

scenario!(
    sidecars_then_init_container,
    |scene| {
        scene.watch();
        let mut slow = sidecar("slow", &format!("sleep 4; {SERVE}"));
        slow["startupProbe"] = json!({"httpGet": {"path": "/ready", "port": 8080}, "periodSeconds": 1, "timeoutSeconds": 10, "failureThreshold": 60});
        let init = [sidecar("quick", "trap 'exit 0' TERM; sleep 9999 & wait"), slow, container("migrate", "sleep 8")];
        let app = container("app", "trap 'exit 0' TERM; sleep 9999 & wait");
        scene.api.create(&pod("meshed", json!({"initContainers": init, "containers": [app]})));
        scene.until_span("Pod startup");
    },
    |seen| {
        let [quick, slow, migrate] =
            ["quick", "slow", "migrate"].map(|name| seen.span(&[("stage", "init_container"), ("step", name)]));
        assert!(
            seconds(&quick) < 1.0 && seconds(&slow) >= 3.0 && seconds(&migrate) >= 7.0,
            "{quick:?} {slow:?} {migrate:?}"
        );
        assert!(
            quick.end_nanos <= slow.end_nanos && seconds_between(slow.end_nanos, migrate.end_nanos) >= 6.0,
            "{slow:?} {migrate:?}"
        );
    }
);

scenario!(
    image_pull,
    |scene| {
        scene.watch();
        // A cluster that the user names has its own way to the image.
        let registry = std::env::var_os("KUBEVITALS_TEST_IMAGE_FOLDER").map(|folder| registry::start(folder.as_ref()));
        let mut app = container("app", SERVE);
        app["imagePullPolicy"] = json!("Always");
        if let Some(registry) = &registry {
            app["image"] = json!(format!("{}/busybox:1", registry.address()));
        }
        scene.api.create(&pod("pulled", json!({"containers": [app]})));
        scene.until_span("Pod startup");
        let pull = scene.seen.span(&[("stage", "image_pull")]);
        assert!(registry.is_none() || seconds(&pull) >= registry::DELAY.as_secs_f64() - 1.0, "{pull:?}");
    },
    |seen| {
        let [sandbox, pull, start, whole] =
            ["sandbox", "image_pull", "container_start", "total"].map(|stage| seen.span(&[("stage", stage)]));
        assert_eq!([&*sandbox.name, &pull.name, &start.name], ["sandbox", "image_pull app", "container_start app"]);
        let times = [&sandbox, &pull, &start].map(|span| [span.start_nanos, span.end_nanos]).concat();
        assert!(times.is_sorted() && whole.start_nanos <= times[0] && times[5] <= whole.end_nanos, "{times:?}");
        assert!(seen.below(&whole).is_empty());
        assert!(seen.0.spans(&[]).iter().any(|span| span.events.iter().any(|(name, _)| name == "Pulled")));
        assert!(seen.0.history(HEALTH, &[("kind", "Event")]).is_empty(), "Events are not judged");
        assert!(seen.0.history(PHASES, &[("kind", "Event")]).is_empty(), "nor counted");
    }
);

scenario!(
    failing_cron_job,
    |scene| {
        scene.watch();
        let template = |script| json!({"spec": {"restartPolicy": "Never", "containers": [container("task", script)]}});
        let spec = |script| json!({"schedule": "* * * * *", "jobTemplate": {"spec": {"backoffLimit": 0, "template": template(script)}}});
        for (name, script) in [("fails", "sleep 6; exit 1"), ("works", "sleep 6")] {
            scene.api.create(
                &json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec(script)}),
            );
        }
        scene.until("a second run", || scene.api.list("batch/v1/jobs").len() >= 4);
        scene.api.wait_for("batch/v1/cronjobs", "fails", |cron_job| cron_job["status"]["active"].is_array());
        assert_eq!(scene.judged_afresh("cronjobs", "fails"), "Degraded");
        scene.api.patch("batch/v1/cronjobs", "fails", json!({"spec": spec("sleep 6")}));
        scene.until_health("CronJob", "fails", "Healthy");
    },
    |seen| {
        let degraded = seen.degraded_once("CronJob", "fails", &["Healthy"]);
        let recovered = seen.changes("CronJob", "fails").pop().unwrap();
        assert!(seconds_between(degraded.time_nanos, recovered.time_nanos) > 90.0, "a second failure came between");
        assert_eq!(seen.healths("CronJob", "works"), [""; 0]);
    }
);
