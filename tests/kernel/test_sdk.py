import subprocess
import sys

CHECK = """
import sys
from me.cortex.sdk import anthropic
client = anthropic.AsyncAnthropic
assert "anthropic.resources" not in sys.modules
from anthropic import AnthropicBedrock, AsyncAnthropic
assert AsyncAnthropic is client
"""


def test_the_rest_of_the_sdk_loads_only_when_it_is_asked_for():
    done = subprocess.run([sys.executable, "-c", CHECK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
