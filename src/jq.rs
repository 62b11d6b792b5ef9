//! jq expressions, compiled once and run within limits.
