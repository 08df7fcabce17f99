//! Chooses the weights of a set that make up each load.

/// The weights may miss a load by this share. What they truly come to is then the load.
const MOST_MISS: f64 = 0.005;
/// A search gives up after trying so many weights.
const MOST_TRIES: u32 = 200_000;

struct Search<'a> {
    masses_kg: &'a [f64],
    /// Their places, from the heaviest.
    order: Vec<usize>,
    /// A miss may also be no larger than this.
    most_miss_kg: f64,
    tries: u32,
    hanging: Vec<usize>,
    found: Vec<Vec<usize>>,
}

impl Search<'_> {
    /// Adds weights from `order[first..]` until the first of `loads_kg` is met, and so on.
    fn add(&mut self, loads_kg: &[f64], first: usize) -> bool {
        let Some(&load_kg) = loads_kg.first() else { return true };
        let missing_kg = load_kg - self.hanging.iter().map(|it| self.masses_kg[*it]).sum::<f64>();
        let may_miss_kg = self.most_miss_kg.min(MOST_MISS * load_kg);
        if missing_kg.abs() <= may_miss_kg && self.found.last() != Some(&self.hanging) {
            self.found.push(self.hanging.clone());
            return self.add(&loads_kg[1..], 0) || self.found.pop().is_none();
        }
        let mut failed_kg = f64::MAX;
        for place in first..self.order.len() {
            let (piece, mass_kg) = (self.order[place], self.masses_kg[self.order[place]]);
            // Where one weight has failed, its twin would too.
            let is_new = mass_kg < (1.0 - MOST_MISS) * failed_kg;
            if is_new
                && mass_kg <= missing_kg + may_miss_kg
                && !self.hanging.contains(&piece)
                && self.tries < MOST_TRIES
            {
                self.tries += 1;
                self.hanging.push(piece);
                if self.add(loads_kg, place + 1) {
                    return true;
                }
                self.hanging.pop();
                failed_kg = mass_kg;
            }
        }
        false
    }
}

/// For each of `loads_kg`, which rise, the weights that hang. Each load has those of the one before.
pub fn by_adding(masses_kg: &[f64], loads_kg: &[f64]) -> Option<Vec<Vec<usize>>> {
    let mut order = Vec::from_iter(0..masses_kg.len());
    order.sort_by(|a, b| masses_kg[*b].total_cmp(&masses_kg[*a]));
    let lightest_kg = masses_kg[*order.last()?];
    [lightest_kg / 2.0, f64::MAX].into_iter().find_map(|most_miss_kg| {
        let (hanging, found) = Default::default();
        let mut search =
            Search { masses_kg, order: order.clone(), most_miss_kg, tries: 0, hanging, found };
        search.add(loads_kg, 0).then_some(search.found)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_load_builds_on_the_one_before() {
        let set = [500.02, 200.01, 199.99, 100.0, 50.0, 1.0];
        let found = by_adding(&set, &[200.0, 300.0, 800.0, 1001.0]).unwrap();
        assert_eq!(found, [&[1][..], &[1, 3], &[1, 3, 0], &[1, 3, 0, 2, 5]]);
    }

    #[test]
    fn a_weight_that_a_later_step_needs_is_saved_for_it() {
        let found =
            by_adding(&[50.0, 30.0, 20.0, 20.0, 10.0], &[50.0, 80.0, 110.0, 130.0]).unwrap();
        assert_eq!(found[0], [0]);
        assert_eq!(
            by_adding(&[40.0, 30.0, 20.0, 20.0, 10.0], &[50.0, 60.0]).unwrap(),
            [&[1, 2][..], &[1, 2, 4]]
        );
    }

    #[test]
    fn what_cannot_be_made_is_not_and_the_search_ends() {
        assert_eq!(by_adding(&[200.0, 100.0], &[100.0, 200.0]), None);
        let many = Vec::from_iter((0..200).map(|k| 1.03_f64.powi(k)));
        assert_eq!(by_adding(&many, &[1e6]), None);
    }
}
