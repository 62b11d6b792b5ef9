//! Where the sources that messages name really are. An envelope gives only a queue's name, and
//! a queue of that name in another account or region is another queue.

use std::collections::HashMap;
use std::sync::Mutex;

use super::address::Address;
use super::convert::SOURCE_ARN;
use super::lock;
use crate::message::Message;

#[derive(Default)]
pub struct Origins {
    by_name: Mutex<HashMap<String, Origin>>,
}

struct Origin {
    first: Address,
    /// The name has been seen in another place too.
    contested: bool,
}

impl Origins {
    pub fn note(&self, message: &Message) {
        let arn = message.properties.text(SOURCE_ARN);
        let arn = arn.or_else(|| message.headers.text("TARGET_ARN"));
        if let Some(address) = arn.and_then(Address::from_arn) {
            lock(&self.by_name)
                .entry(address.name.clone())
                .and_modify(|origin| origin.contested |= origin.first != address)
                .or_insert(Origin {
                    first: address,
                    contested: false,
                });
        }
    }

    pub fn find(&self, name: &str) -> Option<Address> {
        Some(lock(&self.by_name).get(name)?.first.clone())
    }

    /// Whether some message means by `name` another queue than the one with these addresses.
    pub fn disputes(&self, name: &str, addresses: &[Address]) -> bool {
        lock(&self.by_name)
            .get(name)
            .is_some_and(|origin| origin.contested || !addresses.contains(&origin.first))
    }
}
