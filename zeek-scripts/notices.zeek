##! Writes the sensor's incidents to notice.log, where Zeek's notice policy can act on them.

@load base/frameworks/cluster
@load base/frameworks/input
@load base/frameworks/notice

module Chameleon;

export {
	redef enum Notice::Type += {
		## A local device, in ``src``, behaves as if it has been taken over.
		Suspect,
		## A local device, in ``dst``, is under attack.
		Target,
	};

	## The file to which the sensor appends its alerts, a JSON object a line.
	## It need not exist yet. Empty turns notices off.
	const incident_file = "/var/lib/chameleon/notices.jsonl" &redef;
}

type Line: record {
	text: string;
};

type Incident: record {
	id: string;
	device: string;
	role: string;
	kind: string;
	severity: string;
	summary: string;
	connections: vector of string;
};

event incident_line(description: Input::EventDescription, change: Input::Event,
    text: string)
	{
	local parsed = from_json(text, Incident);

	if ( ! parsed$valid || ! is_valid_ip(( parsed$v as Incident )$device) )
		{
		Reporter::warning(fmt("skipped a line of %s that is no incident",
		    incident_file));
		return;
		}

	local incident = parsed$v as Incident;
	local notice = Notice::Info($note=incident$role == "target" ? Target : Suspect,
	    $msg=incident$summary);

	notice$sub = fmt("%s %s, incident %s", incident$severity, incident$kind,
	    incident$id);

	# A sensor that restarts may say the same again; a rise in severity is news.
	notice$identifier = cat(incident$id, incident$severity);
	notice$suppress_for = 1day;

	if ( notice$note == Target )
		notice$dst = to_addr(incident$device);
	else
		notice$src = to_addr(incident$device);

	if ( |incident$connections| > 0 )
		notice$uid = incident$connections[0];

	NOTICE(notice);
	}

event zeek_init()
	{
	# Today's incidents do not belong in the logs of a recorded capture.
	if ( incident_file == ""
	    || ( reading_traces() && ! exit_only_after_terminate ) )
		return;

	if ( Cluster::is_enabled() && Cluster::local_node_type() != Cluster::MANAGER )
		return;

	# The raw reader, unlike the ASCII one, follows the name across a rotation. It starts
	# at the end, or each restart of Zeek would repeat every notice.
	Input::add_event(Input::EventDescription($name="chameleon-incidents",
	    $source=incident_file, $reader=Input::READER_RAW,
	    $mode=Input::STREAM, $fields=Line, $want_record=F,
	    $ev=incident_line, $config=table(["offset"] = "-1")));
	}
