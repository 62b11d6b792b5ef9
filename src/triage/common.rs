//! What a group's messages have in common that the others lack. Where no error is recorded, this
//! is the diagnosis.

mod profile;

use serde::Serialize;

pub use profile::Profile;
use profile::{Kind, Place, Stats, Subject};

use super::groups::Field;
use super::redact::Redactor;

const MAX_FINDINGS: usize = 6;
/// A trait that more of the other messages have does not set a group apart.
const MAX_SHARE_OF_OTHERS: f64 = 0.7;
/// The odds below which a whole sample is not taken to share a trait by chance.
const CHANCE: f64 = 0.02;
/// A group that lacks more fields than this is just another kind of message.
const MAX_MISSING: usize = 3;
/// The least share of a lone group in which a flaw is worth a mention.
const NOTABLE: f64 = 0.1;

#[derive(Clone, Debug, Serialize)]
pub struct Common {
    /// An envelope field, `header:NAME`, a path in the body, or `body`.
    pub field: String,
    /// `value`, `missing`, `null`, `empty`, or a type.
    pub is: &'static str,
    /// The value, unless it is redacted.
    pub value: Option<String>,
    /// The share of this group's sample that has the trait, and of the other groups' messages.
    pub share: f64,
    pub share_of_others: Option<f64>,
}

/// The groups' profiles, each with the number of messages that it stands for.
pub struct Comparison<'a> {
    profiles: Vec<(u64, &'a Profile)>,
    redactor: &'a Redactor,
}

impl<'a> Comparison<'a> {
    pub fn new(mut profiles: Vec<(u64, &'a Profile)>, redactor: &'a Redactor) -> Self {
        profiles.retain(|(_, profile)| profile.sampled() > 0);
        Self { profiles, redactor }
    }

    /// `agreed` gives an envelope field's redacted value if every message of the group has it.
    pub fn of(&self, group: &Profile, agreed: &impl Fn(Field) -> Option<String>) -> Vec<Common> {
        if group.sampled() < 2 {
            return Vec::new();
        }
        let mut found = self.missing(group);
        let mut hidden_values = Vec::new();
        for (subject, stats) in group.subjects() {
            if let Place::Envelope(field) = subject.place {
                let value = agreed(field);
                found
                    .extend(value.and_then(|value| self.value(group, subject, stats, Some(value))));
            } else if let Some(common) = self.kind(group, subject, stats) {
                found.push(common);
            } else if let Some(common) = self.value(group, subject, stats, stats.shown.clone()) {
                match (&common.value, common.share_of_others) {
                    (Some(_), None) if !stats.is_notable_alone => {}
                    (Some(_), _) => found.push(common),
                    (None, Some(_)) => hidden_values.push(common),
                    (None, None) => {}
                }
            }
        }
        // Flaws say more than values do; among either, what is rarest elsewhere says most.
        let rarity = |common: &Common| common.share_of_others.unwrap_or(0.0) - common.share;
        found.sort_by(|a, b| {
            let by_kind = (a.is == "value").cmp(&(b.is == "value"));
            by_kind.then(rarity(a).total_cmp(&rarity(b)))
        });
        found.extend(hidden_values.into_iter().take(2));
        found.truncate(MAX_FINDINGS);
        found
    }

    /// The share of the other groups' messages that `count` counts in their samples.
    fn others(&self, group: &Profile, count: impl Fn(&Profile) -> u32) -> Option<f64> {
        let (mut having, mut all) = (0.0, 0.0);
        for (messages, other) in &self.profiles {
            if !std::ptr::eq(*other, group) {
                having += *messages as f64 * other.share(count(other));
                all += *messages as f64;
            }
        }
        (all > 0.0).then(|| having / all)
    }

    fn common(
        &self,
        subject: &Subject,
        is: &'static str,
        share: f64,
        others: Option<f64>,
    ) -> Common {
        Common {
            field: subject.name(self.redactor),
            is,
            value: None,
            share,
            share_of_others: others,
        }
    }

    /// One value throughout.
    fn value(
        &self,
        group: &Profile,
        subject: &Subject,
        stats: &Stats,
        value: Option<String>,
    ) -> Option<Common> {
        let hash = stats
            .only_value()
            .filter(|_| stats.present() >= group.sampled())?;
        let others = self.others(group, |other| {
            other.get(subject).map_or(0, |s| s.having(hash))
        });
        // That the others have no value there is their trait, or makes them another kind of message.
        let is_comparable = matches!(subject.place, Place::Envelope(_))
            || self
                .sound_elsewhere(group, subject, None)
                .is_none_or(|share| share > 0.5);
        (is_comparable && others.is_none_or(|share| sets_apart(group, share))).then(|| Common {
            value,
            ..self.common(subject, "value", 1.0, others)
        })
    }

    /// Null, empty, or of a type that it has nowhere else.
    fn kind(&self, group: &Profile, subject: &Subject, stats: &Stats) -> Option<Common> {
        let usual = stats
            .kinds()
            .max_by_key(|(_, count)| *count)
            .map(|(kind, _)| kind);
        stats.kinds().find_map(|(kind, count)| {
            let share = group.share(count);
            let others = self.others(group, |other| {
                other.get(subject).map_or(0, |s| s.count(kind))
            });
            let is_telling = match others {
                Some(others) if share == 1.0 => {
                    let is_odd = kind != Kind::Of("object")
                        && self.sound_elsewhere(group, subject, Some(kind)) > Some(0.5);
                    sets_apart(group, others) && (kind.is_flaw() || is_odd)
                }
                Some(others) => kind.is_flaw() && share >= 0.5 && others < share / 5.0,
                None => {
                    share >= NOTABLE
                        && (kind.is_flaw()
                            || Some(kind) != usual && usual.is_some_and(|usual| !usual.is_flaw()))
                }
            };
            is_telling.then(|| self.common(subject, kind.name(), share, others))
        })
    }

    /// The share of the others that have a sound value there, of any kind but `except`.
    fn sound_elsewhere(
        &self,
        group: &Profile,
        subject: &Subject,
        except: Option<Kind>,
    ) -> Option<f64> {
        self.others(group, |other| {
            let kinds = other.get(subject).into_iter().flat_map(Stats::kinds);
            let kinds = kinds.filter(|(kind, _)| Some(*kind) != except && !kind.is_flaw());
            kinds.map(|(_, count)| count).sum()
        })
    }

    /// Fields that the others have, or in a lone group that the rest of it has.
    fn missing(&self, group: &Profile) -> Vec<Common> {
        let mut candidates = indexmap::IndexSet::new();
        for (_, profile) in self.profiles.iter().take(10) {
            candidates.extend(profile.subjects().map(|(subject, _)| subject));
        }
        let mut found = Vec::new();
        for subject in candidates {
            let Some(absent) = group.absent(subject).filter(|absent| *absent > 0) else {
                continue;
            };
            let share = group.share(absent);
            let having = self.others(group, |other| other.present(subject));
            let is_telling = match having {
                Some(having) => share == 1.0 && sets_apart(group, 1.0 - having),
                None => share >= NOTABLE && group.share(group.present(subject)) >= NOTABLE,
            };
            if is_telling {
                found.push(self.common(subject, "missing", share, having.map(|share| 1.0 - share)));
            }
        }
        if found.len() > MAX_MISSING {
            found.clear();
        }
        found
    }
}

fn sets_apart(group: &Profile, share_of_others: f64) -> bool {
    // Two messages can share anything, however rare it is elsewhere.
    let by_chance = share_of_others.max(0.2).powi(group.sampled() as i32);
    share_of_others <= MAX_SHARE_OF_OTHERS && by_chance < CHANCE
}

impl Kind {
    /// What a consumer is likely to trip over.
    fn is_flaw(self) -> bool {
        matches!(self, Self::Null | Self::Empty | Self::InvalidJson)
    }
}
