"""What models that were trained on other agents call our tools and their arguments. Names are `plain`."""

import re


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _table(**rows: str) -> dict[str, set[str]]:
    return {ours: set(map(plain, theirs.split())) for ours, theirs in rows.items()}


TOOLS = _table(
    run_command="""bash shell sh zsh terminal run exec execute command cmd run_shell run_bash run_cmd shell_command
        run_shell_command execute_command execute_bash execute_shell exec_command run_terminal_cmd run_terminal_command
        run_in_terminal shell_exec bash_command bash_tool local_shell""",
    send_input="send_keys send_text type_text write_stdin",
    read_output="bash_output get_output read_terminal get_terminal_output",
    read_file="read view cat open open_file view_file file_read get_file cat_file read_text_file get_file_contents",
    write_file="write create create_file save_file file_write write_to_file",
    edit_file="edit str_replace replace search_replace string_replace replace_in_file file_edit replace_string_in_file",
    find_tools="search_tools tool_search",
    use_tool="call_tool run_tool invoke_tool",
    store_memory="remember save_memory memory_save",
    recall_memories="recall search_memory search_memories memory_search",
)
EDITORS = set(map(plain, ["str_replace_editor", "str_replace_based_edit_tool", "text_editor"]))
"""One tool, whose `command` says which of ours is meant."""
EDITOR_COMMANDS = {"view": "read_file", "create": "write_file", "str_replace": "edit_file"}
ARGUMENTS = _table(
    command="cmd shell_command bash_command command_line script commands",
    path="file file_path filename target_file absolute_path file_name",
    content="contents text file_text file_content body data",
    old="old_string old_str old_text old_content search find original",
    new="new_string new_str new_text new_content replace replacement replace_with",
    replace_all="all global all_occurrences",
    offset="start_line from_line line_start",
    limit="num_lines max_lines line_count n_lines max_results top_k",
    timeout="timeout_seconds timeout_sec timeout_secs timeout_s",
    wait="timeout seconds wait_seconds",
    until="pattern wait_for",
    pane="terminal session pane_name",
    text="input chars content",
    keys="key",
    query="q search keywords search_query",
    name="tool tool_name",
    arguments="args parameters params input",
    choice="decision",
    rationale="reason reasoning why",
)
WRAPPERS = {"arguments", "args", "parameters", "params", "input", "kwargs", "toolargs", "toolinput", "properties"}
REMARKS = {"description", "explanation", "thought"}
"""What other agents' terminal and file tools take only to show it."""
SWITCHES_LEFT_OFF = {"runinbackground", "isbackground", "background", "append"}
