# Where jaq differs from jq in a way that would surprise someone repairing a message.

def IN(values): . as $value | any(values; . == $value);

# jq creates the objects on the way to a new member.
def _with_parents(paths; assignment):
  def create($path):
    reduce range($path | length) as $depth (.;
      if ($path[$depth] | isstring) and getpath($path[:$depth]) == null
      then getpath($path[:$depth]) = {} else . end);
  . as $input
  | try assignment catch ($input | reduce path(paths) as $path (.; create($path)) | assignment);
def setpath($path; $value): _with_parents(getpath($path); getpath($path) = $value);

# jq deletes from the back, so that no index shifts, and passes over what is not there.
def delpaths($paths):
  def absolute($path):
    . as $input
    | reduce $path[] as $step ([];
        . as $parent
        | . + [if ($step | isnumber) and $step < 0
               then $step + ($input | getpath($parent) | length) else $step end]);
  reduce ([absolute($paths[])] | unique | reverse[]) as $path (.;
    if $path == [] then null
    elif getpath($path[:-1]) as $parent | $path[-1] as $last
      | $parent == null or ($last | isnumber) and ($last < 0 or $last >= ($parent | length))
    then .
    else getpath($path) |= empty end);
def del(paths): delpaths([path(paths)]);
