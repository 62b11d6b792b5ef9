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
    /// `None` once a name has been seen in two places.
    by_name: Mutex<HashMap<String, Option<Address>>>,
}

impl Origins {
    pub fn note(&self, message: &Message) {
        let arn = message.properties.text(SOURCE_ARN);
        let arn = arn.or_else(|| message.headers.text("TARGET_ARN"));
        if let Some(address) = arn.and_then(Address::from_arn) {
            let mut by_name = lock(&self.by_name);
            match by_name.get_mut(&address.name) {
                Some(known) => drop(known.take_if(|known| *known != address)),
                None => drop(by_name.insert(address.name.clone(), Some(address))),
            }
        }
    }

    pub fn find(&self, name: &str) -> Option<Address> {
        lock(&self.by_name).get(name)?.clone()
    }

    pub fn is_ambiguous(&self, name: &str) -> bool {
        lock(&self.by_name).get(name) == Some(&None)
    }
}
