##! Logs long connections while they are still open. Zeek itself writes a row only
##! at the end, so a control channel that never closes would never be seen.

@load base/protocols/conn
@load ./device-names

module Chameleon;

export {
	redef record Conn::Info += {
		## T if the connection was still open. Its rows share ``uid`` and ``ts``, and
		## each counts from the start, so leave these out when adding up bytes.
		interim: bool &log &default=F;
	};

	## Whether to write interim rows at all.
	option log_open_connections = T;

	## The first interim row is due when a connection's packets span this long.
	option first_interim_after = 1min;

	## The next is due when they span this much more. An idle connection gets none.
	option interim_interval = 5min;
}

redef record connection += {
	chameleon_interim_due: interval &optional;
};

module GLOBAL;

# Zeek raises connection_status_update only where a script declares this. Its timer
# goes with the connection; ConnPolling's outlive theirs, and pile up in a scan.
@ifndef ( connection_status_update_interval )
const connection_status_update_interval = 30secs &redef;
@endif

# Conn::set_conn, which fills in the counts and the state, is private to its module.
module Conn;

event connection_status_update(c: connection)
	{
	local due = c?$chameleon_interim_due ? c$chameleon_interim_due :
	    Chameleon::first_interim_after;

	if ( ! Chameleon::log_open_connections || c$duration < due )
		return;

	c$chameleon_interim_due = c$duration + Chameleon::interim_interval;
	set_conn(c, T);
	Chameleon::name_ends(c);

	local row = copy(c$conn);
	row$interim = T;

	if ( c$orig?$l2_addr )
		row$orig_l2_addr = c$orig$l2_addr;

	if ( c$resp?$l2_addr )
		row$resp_l2_addr = c$resp$l2_addr;

	Log::write(LOG, row);
	}
