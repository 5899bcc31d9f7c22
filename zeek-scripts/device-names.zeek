##! Adds the MAC address and the DHCP host name of each end to conn.log.

@load base/protocols/conn
@load base/protocols/dhcp
@load base/utils/site
@load policy/protocols/conn/mac-logging

module Chameleon;

export {
	redef record Conn::Info += {
		## The host name that the originator gave in DHCP. Unset if it gave none, or
		## is not local. The device chooses it, so it is not to be trusted.
		orig_name: string &log &optional;
		## The same for the responder.
		resp_name: string &log &optional;
	};

	## How many devices' names are kept. At the limit newcomers go unnamed, so
	## that a flood of forged requests cannot push out the real devices.
	option max_named_devices = 10000;

	## A name is forgotten once its device has been silent for this long.
	const device_name_lifetime = 2days &redef;

	## Fills in both ends' names in ``c$conn``.
	global name_ends: function(c: connection);
}

type Client: record {
	name: string;
	## The IPv4 address that it was leased, if the server's answer was seen.
	leased: addr &optional;
};

global clients: table[string] of Client &read_expire=device_name_lifetime;

const DHCP_ACK = 5;
const ETHERNET_ADDRESS = /([0-9a-f]{2}:){5}[0-9a-f]{2}/;

event dhcp_message(c: connection, is_orig: bool, msg: DHCP::Msg,
    options: DHCP::Options)
	{
	local mac = msg$chaddr;

	if ( msg$m_type == DHCP_ACK && msg$yiaddr != 0.0.0.0 && mac in clients )
		clients[mac]$leased = msg$yiaddr;

	# Only a request (op 1) speaks for the device.
	if ( msg$op != 1 || mac != ETHERNET_ADDRESS )
		return;

	local name = "";

	if ( options?$host_name )
		name = options$host_name;
	else if ( options?$client_fqdn )
		name = options$client_fqdn$domain_name;

	# Small DHCP clients often send the C string's terminator too.
	name = gsub(name, /\x00/, "");

	if ( name == "" )
		return;

	if ( mac in clients )
		clients[mac]$name = name;
	else if ( |clients| < max_named_devices )
		clients[mac] = Client($name=name);
	}

# Everything beyond a router carries the router's MAC, and must not get its name.
function is_client(end: endpoint, host: addr): bool
	{
	if ( ! end?$l2_addr
	    || end$l2_addr !in clients
	    || ! Site::is_local_addr(host) )
		return F;

	local client = clients[end$l2_addr];

	if ( is_v6_addr(host) || host == 0.0.0.0 || ! client?$leased )
		return T;

	return host == client$leased;
	}

function name_ends(c: connection)
	{
	if ( is_client(c$orig, c$id$orig_h) )
		c$conn$orig_name = clients[c$orig$l2_addr]$name;

	if ( is_client(c$resp, c$id$resp_h) )
		c$conn$resp_name = clients[c$resp$l2_addr]$name;
	}

event connection_state_remove(c: connection)
	{
	name_ends(c);
	}
