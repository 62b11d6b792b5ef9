//! How many messages are known to have left a target for good. A consumer that hangs, or hands
//! back what it took, clears none, however much live traffic hides ours in the counts.

pub struct Cleared {
    /// Never more than we sent.
    count: u64,
    /// What we sent less what the target has unfinished. Only finished work raises it.
    balance: i64,
}

impl Cleared {
    pub fn new(unfinished: u64) -> Self {
        Self {
            count: 0,
            balance: -(unfinished as i64),
        }
    }

    /// When the target had `unfinished` messages, from `landed` to `handed` of ours had reached it.
    pub fn observe(&mut self, landed: u64, handed: u64, unfinished: u64) -> u64 {
        let [least, most] = [landed, handed].map(|sent| sent as i64 - unfinished as i64);
        let risen = (least - self.balance).max(0) as u64;
        self.balance = self.balance.min(most).max(least);
        self.count = (self.count + risen).min(landed).max(least.max(0) as u64);
        self.count
    }
}

#[cfg(test)]
mod tests {
    use super::Cleared;

    #[test]
    fn only_finished_work_counts_among_live_traffic() {
        let mut cleared = Cleared::new(30);
        assert_eq!(cleared.observe(0, 5, 33), 0);
        assert_eq!(cleared.observe(5, 5, 35), 0);
        assert_eq!(cleared.observe(5, 5, 50), 0);
        assert_eq!(cleared.observe(5, 5, 47), 3);
        assert_eq!(cleared.observe(5, 5, 20), 5);
        // Earlier progress is no excuse for what is sent after a hang.
        assert_eq!(cleared.observe(15, 15, 30), 5);
    }

    #[test]
    fn messages_on_their_way_are_counted_once_they_land() {
        let mut cleared = Cleared::new(3);
        assert_eq!(cleared.observe(10, 20, 8), 5);
        assert_eq!(cleared.observe(20, 20, 3), 20);
    }
}
