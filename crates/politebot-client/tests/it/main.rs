//! One suite, judged from the shop's side, runs against every way of driving the gate.

mod adapters;
mod directory;
mod hostile;
mod promises;
mod streams;
mod tasks;

use std::time::{Duration, SystemTime};

use adapters::{Adapter, Bot};
use mock_shop::Shop;
use politebot_gate::policy::PolicyBuilder;
use politebot_gate::{Clock, Gate, Policy};
use politebot_store::Memory;

const AGENT: &str = "ExampleBot/0.1 (+https://bot.example/about)";

/// The default policy, let onto loopback.
fn settings() -> PolicyBuilder {
    let mut settings = Policy::builder(AGENT);
    settings.network.allow_private = true;
    settings
}

/// A bot and its shops on one simulated clock.
struct Scene {
    adapter: Adapter,
    clock: Clock,
    store: Memory,
}

impl Scene {
    fn new(adapter: Adapter) -> Self {
        let start = SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_891_200);
        Self { adapter, clock: Clock::dangerously_simulated(start), store: Memory::new() }
    }

    fn shop(&self, products: usize) -> Shop {
        let clock = self.clock.clone();
        Shop::builder().clock(move || clock.now()).start(products)
    }

    fn gate(&self, change: impl FnOnce(&mut PolicyBuilder)) -> Gate {
        let mut settings = settings();
        change(&mut settings);
        Gate::builder(settings.build().unwrap(), self.store.clone())
            .clock(self.clock.clone())
            .build()
            .unwrap()
    }

    /// A new process on the same state.
    fn bot(&self, change: impl FnOnce(&mut PolicyBuilder)) -> Bot {
        Bot::new(self.adapter, self.gate(change))
    }
}

/// Makes each `fn name(scene: Scene)` a test for every adapter.
macro_rules! for_all_adapters {
    ($($name:ident),* $(,)?) => {
        $crate::for_all_adapters!(@ reqwest Reqwest $($name)*);
        $crate::for_all_adapters!(@ blocking Blocking $($name)*);
        $crate::for_all_adapters!(@ tower Tower $($name)*);
        $crate::for_all_adapters!(@ own_client Own $($name)*);
    };
    (@ $module:ident $adapter:ident $($name:ident)*) => {
        mod $module {
            $(#[test]
            fn $name() {
                super::$name($crate::Scene::new($crate::Adapter::$adapter));
            })*
        }
    };
}
use for_all_adapters;
