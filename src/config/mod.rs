//! Profiles, policy and broker URLs.

/// What the config says about one queue, all matching sections folded together.
#[derive(Clone, Debug, Default)]
pub struct QueueSettings {
    pub triage: crate::triage::Rules,
    pub show_fields: Vec<String>,
    pub policy: crate::replay::policy::Policies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Metadata,
    Payload,
    Replay,
    Discard,
    Approve,
}
