//! The planner's choices for clusters of 1, 10 and 1,000 nodes.

use proptest::prelude::*;

use super::*;
use crate::frontend::command::{self, CommandLine};
use crate::plan::Settings;

const SPLIT_BYTES: u64 = 250_000_000;
const CONTAINERS_OF_A_NODE: usize = 16;

fn cluster(nodes: usize) -> Capacity {
    let containers = nodes * CONTAINERS_OF_A_NODE;
    Capacity { nodes, containers, cores: 1, master_cores: 4, maps: None }
}

fn first_stage(line: &str, may_fuse: bool) -> Stage {
    let arguments: Vec<_> = line.split(' ').map(String::from).collect();
    let CommandLine::Run(run) = command::parse(&arguments).unwrap() else { panic!("{line}") };
    let settings = Settings::new(run.settings.0.clone()).unwrap();
    run.plan(&settings, may_fuse).unwrap().stages.remove(0)
}

/// Spread evenly over the nodes.
fn input(gigabytes: u64, nodes: usize) -> Vec<SplitLoad> {
    let split =
        |index| SplitLoad { bytes: SPLIT_BYTES, host: (index % nodes.max(1) as u64) as u32 };
    (0..gigabytes * 4).map(split).collect()
}

/// The maps, the reduce tasks and the master's cores.
fn tasks(line: &str, gigabytes: u64, capacity: Capacity) -> [usize; 3] {
    let mut stage = first_stage(line, true);
    let schedule = stage.schedule(&input(gigabytes, capacity.nodes), &capacity).unwrap();
    let reducers = if stage.reduces_in_map() { 0 } else { stage.parts() };
    [schedule.maps.len(), reducers, schedule.master_cores]
}

const SUM: &str = "flow-sum in out";
const SORT: &str = "sort --by k in out";
const EXPORT: &str = "export in out";

#[test]
fn a_small_job_runs_in_the_master_of_any_cluster() {
    for nodes in [1, 10, 1000] {
        for line in
            [SUM, SORT, EXPORT, "flow --by-prefix in out", "sort --by k --reducers 9 in out"]
        {
            assert_eq!(tasks(line, 1, cluster(nodes)), [1, 0, 4], "{line} on {nodes}");
        }
    }
}

#[test]
fn one_node_keeps_a_job_in_its_master_for_as_long_as_that_is_faster() {
    assert_eq!(tasks(SUM, 10, cluster(1)), [1, 0, 4]);
    assert_eq!(tasks(SUM, 100, cluster(1)), [16, 2, 0]);
    assert_eq!(tasks(SUM, 40, Capacity { containers: 4, ..cluster(1) }), [1, 0, 4]);
}

#[test]
fn ten_nodes_are_filled_once_the_tasks_are_worth_their_start() {
    assert_eq!(tasks(SUM, 100, cluster(10)), [16, 2, 0]);
    assert_eq!(tasks(SUM, 1000, cluster(10)), [160, 20, 0]);
    assert_eq!(tasks(SORT, 1000, cluster(10)), [160, 160, 0]);
    assert_eq!(tasks(EXPORT, 100, cluster(10)), [100, 0, 0]);
}

#[test]
fn a_thousand_nodes_each_read_their_own_terabytes() {
    assert_eq!(tasks(SUM, 1000, cluster(1000)), [1000, 20, 0]);
    assert_eq!(tasks(SUM, 100_000, cluster(1000)), [16_000, 2000, 0]);
    let (splits, mut stage) = (input(10_000, 1000), first_stage(SORT, true));
    let maps = stage.schedule(&splits, &cluster(1000)).unwrap().maps;
    assert!(maps.iter().all(|map| map.iter().all(|&it| splits[it].host == splits[map[0]].host)));
    assert!(matches!(stage.shuffle.unwrap().partitioner, Partitioner::Range(_)));
}

#[test]
fn no_task_outlasts_a_few_minutes_and_the_waves_are_full() {
    for (nodes, gigabytes) in [(1, 1000), (1, 10_000), (10, 50_000)] {
        let [maps, reducers, _] = tasks(SORT, gigabytes, cluster(nodes));
        assert!(gigabytes as f64 * TO_SORT / maps as f64 <= LONGEST_TASK, "{maps}");
        assert!(gigabytes as f64 * TO_REDUCE / reducers as f64 <= LONGEST_TASK, "{reducers}");
        assert_eq!(maps % cluster(nodes).containers, 0);
    }
}

#[test]
fn a_node_that_holds_most_of_the_data_shares_it() {
    let mut splits = input(2000, 1000);
    splits.iter_mut().skip(1000).step_by(4).for_each(|split| split.host = 0);
    let maps = first_stage(SUM, true).schedule(&splits, &cluster(1000)).unwrap().maps;
    assert_eq!((maps.len(), maps.iter().map(Vec::len).max()), (1000, Some(8)));
}

#[test]
fn a_huge_file_that_cannot_be_split_still_gets_reducers() {
    let (file, mut stage) =
        (SplitLoad { bytes: 200_000_000_000, host: 0 }, first_stage(SORT, true));
    assert_eq!(stage.schedule(&[file], &cluster(10)).unwrap().master_cores, 0);
    assert_eq!((stage.reduces_in_map(), stage.parts()), (false, 66));
}

#[test]
fn settings_win() {
    let each = Capacity { maps: Some(usize::MAX), ..cluster(10) };
    assert_eq!(tasks(SUM, 2, each), [8, 1, 0]);
    assert_eq!(tasks(SUM, 2, Capacity { maps: Some(3), ..each }), [3, 1, 0]);
    assert_eq!(tasks("flow-sum --reducers 1 in out", 1000, cluster(10)), [160, 1, 0]);
    assert_eq!(
        tasks("age-count --split-size 64 mongodb://host/a.b out", 2, cluster(10)),
        [8, 1, 0]
    );
    assert_eq!(tasks(SUM, 1, Capacity { master_cores: 0, ..cluster(10) }), [1, 0, 0]);
}

#[test]
fn only_a_job_that_can_run_again_uses_the_master() {
    assert_eq!(tasks("import in mongodb://host/a.b", 1, cluster(1)), [1, 0, 0]);
    let mut stage = Stage { can_replan: false, ..first_stage(SUM, true) };
    assert_eq!(stage.schedule(&input(1, 1), &cluster(1)).unwrap().master_cores, 0);
}

#[test]
fn one_collection_feeds_another_through_a_reducer() {
    assert_eq!(tasks("age-count mongodb://host/a.b mongodb://host/a.c", 1, cluster(1)), [1, 1, 0]);
}

#[test]
fn the_local_runner_has_one_task_and_one_part() {
    assert_eq!(tasks(SORT, 1000, Capacity { nodes: 0, master_cores: 0, ..cluster(1) }), [1, 0, 0]);
}

#[test]
fn a_ranking_of_terabytes_takes_two_stages_unless_its_parts_are_fixed() {
    let schedule =
        |line, may_fuse| first_stage(line, may_fuse).schedule(&input(1000, 10), &cluster(10));
    assert!(is_too_large_to_fuse(&schedule("flow in out", true).unwrap_err().to_string()));
    assert!(schedule("flow in out", false).unwrap().reducers_wait);
    assert_eq!(tasks("flow --by-prefix in out", 1000, cluster(10)), [160, 4, 0]);
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn each_split_has_one_map_and_each_map_has_a_split(
        splits in prop::collection::vec((prop_oneof![0..2_u64, 0..1_u64 << 40], 0..5_u32), 0..40),
        count in 1_usize..50,
    ) {
        let splits: Vec<_> = splits.into_iter().map(|(bytes, host)| SplitLoad { bytes, host }).collect();
        let maps = deal(&splits, count);
        prop_assert_eq!(maps.len(), count.min(splits.len()));
        prop_assert!(maps.iter().all(|map| !map.is_empty()));
        let mut dealt = maps.concat();
        dealt.sort_unstable();
        prop_assert!(dealt.into_iter().eq(0..splits.len()));
    }
}
