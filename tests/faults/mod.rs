//! The fault trial: users work while processes are killed, services misbehave and the disk is damaged.
//!
//! `TRIAL_SEED` chooses the conversations, the faults and their order. Their timing is the machine's.

mod audit;
mod backend;
mod saboteur;
mod services;
mod site;
mod users;

use std::sync::mpsc;
use std::time::Instant;

use itertools::{Itertools, repeat_n};

use self::saboteur::Fault;
use self::site::Site;
use self::users::{Deed, Users};
use crate::support::dice::{Dice, number_from};

struct Size {
    conversations: usize,
    users: usize,
    kills: usize,
}

#[derive(Debug, Clone, Copy)]
enum Step {
    Deed(Deed),
    Fault(Fault),
}

#[test]
fn a_short_trial_loses_nothing() {
    trial(&Size { conversations: 120, users: 6, kills: 9 });
}

#[test]
#[ignore = "it takes about five minutes"]
fn a_long_trial_loses_nothing() {
    trial(&Size { conversations: 2000, users: 50, kills: 100 });
}

fn trial(size: &Size) {
    let (seed, start) = (number_from("TRIAL_SEED", 1), Instant::now());
    let (site, mut dice) = (Site::open(seed), Dice(seed));
    let steps = plan(size, &mut dice);
    let mut users = Users::new(&site, size.users, dice);
    // With no room in the channel, the users never get more than one fault ahead.
    let (faults, orders) = mpsc::sync_channel(0);
    let damaged = std::thread::scope(|scope| {
        let saboteur = scope.spawn(|| saboteur::work(&site, orders, Dice(!seed)));
        let faults = faults;
        for &step in &steps {
            match step {
                Step::Deed(deed) => users.perform(deed),
                Step::Fault(fault) => faults.send(fault).unwrap(),
            }
            site.let_learning_catch_up(size.users / 2);
        }
        drop(faults);
        saboteur.join().unwrap()
    });
    site.weather.calm();
    let measured = audit::everything(&site, &users, &damaged);
    let faults = steps.iter().filter_map(|step| if let Step::Fault(fault) = step { Some(fault) } else { None });
    let faults = faults.map(|fault| format!("{fault:?}")).counts().into_iter().sorted().collect_vec();
    println!("seed {seed}, {:.0?}\nfaults: {faults:?}\ndeeds: {:?}\n{measured}", start.elapsed(), users.done);
}

/// A quarter of the conversations come first, so that there are skills to change and to damage.
fn plan(size: &Size, dice: &mut Dice) -> Vec<Step> {
    let (opening, now_and_then) = (size.conversations / 4, (size.conversations / 200).max(1));
    let kills = [Fault::KillWorker, Fault::KillServer, Fault::KillPostgres].into_iter().cycle().take(size.kills);
    let damage = [Fault::DeleteRepository, Fault::CorruptRepository].into_iter().cycle().take(4 * now_and_then);
    let spells = [Fault::UnwritableHome, Fault::Outage].into_iter().cycle().take(2 * now_and_then);
    let changes = [Deed::Duplicate, Deed::Grow, Deed::Recall, Deed::Edit, Deed::Freeze, Deed::RollBack, Deed::Forget];
    let deeds = changes.into_iter().flat_map(|deed| repeat_n(deed, size.conversations / 15));
    let deeds = deeds.chain(repeat_n(Deed::Erase, now_and_then.div_ceil(2)));
    let deeds = deeds.chain(repeat_n(Deed::Submit, size.conversations - opening)).map(Step::Deed);
    let mut rest = deeds.chain(kills.chain(damage).chain(spells).map(Step::Fault)).collect_vec();
    dice.shuffle(&mut rest);
    repeat_n(Step::Deed(Deed::Submit), opening).chain(rest).collect()
}
