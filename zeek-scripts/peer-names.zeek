##! Adds to conn.log the DNS name by which the originator found the responder.

@load base/protocols/conn
@load base/protocols/dns

module Chameleon;

export {
	redef record Conn::Info += {
		## The name that the originator last asked for and was given the responder's
		## address: the question, not an alias in the answer. Unset if it used a
		## literal address, multicast DNS or encrypted DNS.
		peer_name: string &log &optional;
	};

	## How many devices' look-ups are kept. At the limit newcomers go without.
	option max_resolving_devices = 1000;

	## How many answers are kept for one device. The longest unused go first, so
	## a device that floods its resolver loses only its own.
	option max_names_per_device = 500;

	## An answer is forgotten once unused for this long. Its TTL is no guide:
	## devices keep addresses far longer.
	const peer_name_lifetime = 1day &redef;
}

# When `recent` holds half of the quota it becomes `older`, whose entries are dropped.
type Answers: record {
	recent: table[addr] of string;
	older: table[addr] of string;
};

global answers: table[string] of Answers &read_expire=peer_name_lifetime;

function expiring_names(): table[addr] of string
	{
	local names: table[addr] of string = table() &read_expire=peer_name_lifetime;
	return names;
	}

# By MAC where there is one, because a device may ask over IPv4 and connect over IPv6.
function originator(c: connection): string
	{
	return c$orig?$l2_addr ? c$orig$l2_addr : cat(c$id$orig_h);
	}

function remember(known: Answers, peer: addr, name: string)
	{
	if ( peer !in known$recent && 2 * |known$recent| >= max_names_per_device )
		{
		known$older = known$recent;
		known$recent = expiring_names();
		}

	known$recent[peer] = name;
	}

function learn(c: connection, msg: dns_msg, ans: dns_answer, peer: addr)
	{
	# An answer that nobody asked for says nothing about how a peer was found.
	if ( ! msg$QR || ans$answer_type != DNS_ANS || ! c?$dns || ! c$dns$saw_query )
		return;

	if ( ! c$dns?$query )
		return;

	local device = originator(c);

	if ( device !in answers )
		{
		if ( |answers| >= max_resolving_devices )
			return;

		answers[device] = Answers($recent=expiring_names(), $older=expiring_names());
		}

	remember(answers[device], peer, to_lower(c$dns$query));
	}

function name_peer(c: connection)
	{
	local device = originator(c);
	local peer = c$id$resp_h;

	if ( device !in answers )
		return;

	local known = answers[device];

	if ( peer !in known$recent && peer in known$older )
		remember(known, peer, known$older[peer]);

	if ( peer in known$recent )
		c$conn$peer_name = known$recent[peer];
	}

event dns_A_reply(c: connection, msg: dns_msg, ans: dns_answer, a: addr)
	{
	learn(c, msg, ans, a);
	}

event dns_AAAA_reply(c: connection, msg: dns_msg, ans: dns_answer, a: addr)
	{
	learn(c, msg, ans, a);
	}

# At the start, because by the end the address may have been given for another name.
event new_connection(c: connection)
	{
	name_peer(c);
	}

event connection_flipped(c: connection)
	{
	if ( ! c?$conn )
		return;

	delete c$conn$peer_name;
	name_peer(c);
	}
