# Becomes the server, whose command line is in the arguments, and leaves a child that stops it when no lease is left.
#
# Standard input is the held `running` lock. Standard output is the `leases` file, which moves to descriptor 3.
# The server shares that descriptor, so once the child has locked it, no lease is granted until the server is gone.
exec 3>&1 >&2
{
    flock 3
    # $$ also names this process group, so it cannot have passed to another process even if the server has died.
    # INT asks for a fast shutdown. TERM ends a server so young that it still ignores INT, as its caller may have.
    kill -INT $$
    kill -TERM $$
} </dev/null &
exec "$@"
