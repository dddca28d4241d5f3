//! Parts forwarded metrics into lanes that can be sent side by side, with each series in one lane.

use std::collections::BTreeMap;

use opentelemetry_proto::tonic::resource::v1::Resource;
use prost::Message;

use crate::model::attributes::{SERVICE_INSTANCE, SERVICE_NAME, find};
use crate::pipeline::storage::Batch;
use crate::series::key;

/// An export request without its points.
#[derive(Message)]
struct Outline {
    #[prost(message, repeated, tag = "1")]
    groups: Vec<Group>,
}

#[derive(Message)]
struct Group {
    #[prost(message, optional, tag = "1")]
    resource: Option<Resource>,
}

/// At most `most` lanes, each in the order of `batches`. A batch that spans lanes leaves just one.
pub fn split(batches: &[Batch], most: usize) -> Vec<Vec<Batch>> {
    let mut lanes: BTreeMap<u128, Vec<Batch>> = BTreeMap::new();
    for batch in batches {
        let Some(lane) = lane_of(batch, most) else { return vec![batches.to_vec()] };
        lanes.entry(lane).or_default().push(batch.clone());
    }
    lanes.into_values().collect()
}

/// Backends tell writers apart by these two attributes, and need each writer's points in order.
fn lane_of(batch: &Batch, lanes: usize) -> Option<u128> {
    let mut each = Outline::decode(&batch.body[..]).ok()?.groups.into_iter().map(|group| {
        let attributes = group.resource.unwrap_or_default().attributes;
        let [name, instance] = [SERVICE_NAME, SERVICE_INSTANCE].map(|key| find(&attributes, key).unwrap_or_default());
        key::hash(&[&name, &instance], &[]) % lanes as u128
    });
    each.next().filter(|first| each.all(|other| other == *first))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::attributes::text;
    use crate::model::time::Time;
    use crate::pipeline::telemetry::Signal;

    fn batch(items: u64, instances: impl IntoIterator<Item = u64>) -> Batch {
        let group = |instance: u64| {
            let attributes = vec![text(SERVICE_INSTANCE, &instance.to_string())];
            Group { resource: Some(Resource { attributes, ..Resource::default() }) }
        };
        let body = Outline { groups: instances.into_iter().map(group).collect() }.encode_to_vec().into();
        Batch { signal: Signal::Metrics, items, queued_at: Time::default(), body }
    }

    #[test]
    fn a_writer_stays_in_one_lane_and_in_order() {
        let mut batches: Vec<_> = (0..60).map(|index| batch(index, [index % 20])).collect();
        let lanes = split(&batches, 4);
        assert_eq!((lanes.len(), lanes.concat().len()), (4, 60));
        for lane in &lanes {
            let indices: Vec<_> = lane.iter().map(|batch| batch.items).collect();
            assert!(indices.is_sorted() && indices.iter().all(|index| indices.contains(&((index + 20) % 60))));
        }
        batches.push(batch(60, 0..20));
        assert_eq!(split(&batches, 4), [batches]);
    }
}
