# Defined before jaq's library, which then builds on them.

# `range` is the one built-in that can go on for ever without evaluating a term, which is when
# limits are checked.
def range($from; $to; $by): unchecked_range($from; $to; $by) as $number | $number;
def env: {};
