import subprocess
import sys

CHECK = """
import sys
from me.cortex.sdk import anthropic
client = anthropic.AsyncAnthropic
assert not {"anthropic.resources", "anthropic.types.beta.beta_webhook_event", "aiohttp"} & set(sys.modules)
from anthropic import AnthropicBedrock, AsyncAnthropic
from anthropic.types.beta import BetaWebhookEvent
assert AsyncAnthropic is client
assert anthropic.types.TextBlock.model_validate({"type": "text", "text": "Hi"}).text == "Hi"
assert anthropic.MessageStream  # it comes by a star import
"""


def test_the_rest_of_the_sdk_loads_only_when_it_is_asked_for():
    done = subprocess.run([sys.executable, "-c", CHECK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
