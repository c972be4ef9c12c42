//! Average-link clustering, with a say for the caller in every join.

/// Items that have been joined.
#[derive(Debug, Clone)]
pub struct Cluster {
    pub members: Vec<usize>,
    /// How many points it stands for. An item may stand for several.
    pub size: f32,
    /// The similarities of all pairs of those points, added up.
    pub within: f32,
}

impl Cluster {
    pub fn single(item: usize) -> Self {
        Self { members: vec![item], size: 1.0, within: 0.0 }
    }
}

/// Joins the two most similar clusters that `may_join` allows, for as long as there are any.
///
/// Item `i` must be the only member of `clusters[i]`. Time and memory are quadratic, so callers bound the count.
pub fn agglomerate(
    clusters: Vec<Cluster>,
    similarity: impl Fn(usize, usize) -> f32,
    may_join: impl Fn(&Cluster, &Cluster, f32) -> bool,
) -> Vec<Cluster> {
    let count = clusters.len();
    let mut between = vec![vec![0.0; count]; count];
    for (left, right) in (0..count).flat_map(|left| (0..left).map(move |right| (left, right))) {
        between[left][right] = similarity(left, right);
        between[right][left] = between[left][right];
    }
    let mut clusters: Vec<Option<Cluster>> = clusters.into_iter().map(Some).collect();
    let partner_of = |item: usize, clusters: &[Option<Cluster>], row: &[f32]| {
        let own = clusters[item].as_ref()?;
        let mut best: Option<(usize, f32)> = None;
        for (other, cluster) in clusters.iter().enumerate() {
            let is_better = other != item && best.is_none_or(|(_, best)| row[other] > best);
            if is_better && cluster.as_ref().is_some_and(|cluster| may_join(own, cluster, row[other])) {
                best = Some((other, row[other]));
            }
        }
        best
    };
    let mut partners: Vec<_> = (0..count).map(|item| partner_of(item, &clusters, &between[item])).collect();
    loop {
        let pairs = partners.iter().enumerate().filter_map(|(item, partner)| Some((item, (*partner)?)));
        let Some((kept, (gone, link))) = pairs.max_by(|left, right| left.1.1.total_cmp(&right.1.1)) else {
            return clusters.into_iter().flatten().collect();
        };
        let absorbed = clusters[gone].take().expect("a partner is alive");
        let cluster = clusters[kept].as_mut().expect("only a living cluster has a partner");
        let share = absorbed.size / (cluster.size + absorbed.size);
        cluster.within += absorbed.within + link * cluster.size * absorbed.size;
        cluster.size += absorbed.size;
        cluster.members.extend(absorbed.members);
        let joined: Vec<f32> =
            between[kept].iter().zip(&between[gone]).map(|(own, theirs)| own + share * (theirs - own)).collect();
        between.iter_mut().zip(&joined).for_each(|(row, link)| row[kept] = *link);
        between[kept] = joined;
        // Every pair with the joined cluster is seen from its own row, so other rows change only if they lost a partner.
        for item in 0..count {
            if item == kept
                || item == gone
                || partners[item].is_some_and(|(partner, _)| partner == kept || partner == gone)
            {
                partners[item] = partner_of(item, &clusters, &between[item]);
            }
        }
    }
}

/// The groups of `0..count` whose average similarity reaches `threshold`.
pub fn groups_above(count: usize, threshold: f32, similarity: impl Fn(usize, usize) -> f32) -> Vec<Vec<usize>> {
    let clusters = agglomerate((0..count).map(Cluster::single).collect(), similarity, |_, _, link| link >= threshold);
    clusters.into_iter().map(|cluster| cluster.members).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn every_item_is_placed_once_and_no_join_is_left(points in prop::collection::vec(0.0f32..10.0, 0..30)) {
            let similarity = |left: usize, right: usize| 1.0 - (points[left] - points[right]).abs();
            let groups = groups_above(points.len(), 0.0, similarity);
            prop_assert!(groups.iter().flatten().copied().sorted().eq(0..points.len()));
            for (index, left) in groups.iter().enumerate() {
                for right in &groups[..index] {
                    let total: f32 = left.iter().cartesian_product(right).map(|(&a, &b)| similarity(a, b)).sum();
                    prop_assert!(total < 1e-3);
                }
            }
        }
    }
}
