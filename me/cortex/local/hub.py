"""GGUF files from the Hugging Face hub. Its own downloader starts afresh after an interruption; this one resumes."""

import errno
import fcntl
import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, constants, errors, get_session, hf_hub_url
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from me.errors import Problem
from me.store.files import private_folder
from me.text import one_line

SPEC = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<choice>.+))?")
PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
USUAL_QUANTS = ("Q4_K_M", "Q4_0", "Q8_0")


def fetch(models: Path, spec: str, report: Callable[[str], None]) -> Path:
    """The file to load, which is the first if the model comes in parts."""
    if not (named := SPEC.fullmatch(spec)):
        raise Problem(f"{spec!r} names no model. Write OWNER/REPO, OWNER/REPO:Q4_K_M or OWNER/REPO:FILE.gguf.")
    repository, choice = named["repository"], named["choice"] or ""
    folder = models / repository
    try:
        with explained(repository):
            listed = list(HfApi().list_repo_tree(repository, recursive=True))
    except Problem:
        if is_model(choice) and not PART.search(choice) and (folder / choice).is_file():
            return folder / choice
        raise
    with explained(repository):
        parts = choose([it for it in listed if isinstance(it, RepoFile) and is_model(it.path)], repository, choice)
        for part in parts:
            if not is_whole(folder / part.path, part, report):
                download(repository, part, folder / part.path, report)
    return folder / parts[0].path


def is_model(name: str) -> bool:
    """An `mmproj` file is only a model's eyes, and a name must not lead out of its folder."""
    path = Path(name)
    return path.suffix == ".gguf" and "mmproj" not in name.lower() and not path.is_absolute() and ".." not in path.parts


def choose(files: list[RepoFile], repository: str, choice: str) -> list[RepoFile]:
    models: dict[str, list[RepoFile]] = {}
    for file in sorted(files, key=lambda file: file.path):
        models.setdefault(PART.sub("", file.path), []).append(file)
    if not models:
        raise Problem(f"{repository} holds no GGUF file. Those are often in a repository such as {repository}-GGUF.")
    if len(models) == 1 and not choice:
        return models.popitem()[1]
    for wanted in [choice] if choice else USUAL_QUANTS:
        ending = re.escape(PART.sub("", wanted).removesuffix(".gguf"))
        if found := [name for name in models if re.search(rf"(?i)(?:^|[-_./]){ending}\.gguf$", name)]:
            return models[min(found, key=len)]
    lack = f"has no {choice}" if choice else "has no usual quantisation"
    raise Problem(f"{repository} {lack}. Write {repository}:FILE with one of: {', '.join(models)}.")


def is_whole(path: Path, file: RepoFile, report: Callable[[str], None]) -> bool:
    if not path.is_file() or path.stat().st_size != file.size:
        return False
    report(f"{Path(file.path).name}: checking")
    with path.open("rb") as saved:
        return not file.lfs or hashlib.file_digest(saved, "sha256").hexdigest() == file.lfs.sha256


def download(repository: str, file: RepoFile, target: Path, report: Callable[[str], None]) -> None:
    """The draft is named after the content, so that two versions are never joined."""
    draft = (
        private_folder(target.parent) / f"{target.name}.{hashlib.sha256(file.blob_id.encode()).hexdigest()[:8]}.part"
    )
    with draft.open("a+b") as saved:
        try:
            fcntl.flock(saved, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Problem(f"{target.name} is being fetched by another process. Wait for that one.") from None
        if (missing := file.size - saved.tell()) > (free := shutil.disk_usage(target.parent).free):
            raise Problem(
                f"{target.name} needs {missing / 1e6:,.0f} MB, and {target.parent} has {free / 1e6:,.0f} MB free. "
                "Make room, or pick a smaller model."
            )
        if missing > 0:
            headers = build_hf_headers() | {"Range": f"bytes={saved.tell()}-", "Accept-Encoding": "identity"}
            url, timeout = hf_hub_url(repository, file.path), constants.HF_HUB_DOWNLOAD_TIMEOUT
            with get_session().stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as response:
                hf_raise_for_status(response)
                if response.status_code != httpx2.codes.PARTIAL_CONTENT:
                    saved.seek(saved.truncate(0))
                for chunk in response.iter_bytes(1 << 20):
                    saved.write(chunk)
                    report(f"{target.name}: {saved.tell() / 1e6:,.0f} of {file.size / 1e6:,.0f} MB")
        saved.flush()
        if not is_whole(draft, file, report):
            draft.unlink()
            raise Problem(f"{target.name} arrived damaged, and was thrown away. Fetch it again.")
        draft.replace(target)


@contextmanager
def explained(repository: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError:
        raise Problem(
            f"{repository} is gated. Accept its terms on its page, and set HF_TOKEN to a token of that account."
        ) from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise Problem(f"The hub has no {repository}. Check the spelling; a private one needs HF_TOKEN.") from None
    except errors.HfHubHTTPError as error:
        status = f"{error.response.status_code} {error.response.reason_phrase}"
        raise Problem(
            f"The hub answered {status} for {repository}. Check HF_TOKEN and HF_ENDPOINT, or try again later."
        ) from None
    except errors.OfflineModeIsEnabled:
        raise Problem("HF_HUB_OFFLINE is set. Unset it, or name a file with `me model use PATH`.") from None
    except httpx2.HTTPError as error:
        raise Problem(
            f"The hub cannot be reached ({one_line(str(error) or type(error).__name__, 120)}). "
            "Try again when online: what has arrived is kept. `me model use PATH` takes a file that you have."
        ) from None
    except OSError as error:
        remedy = "Make room" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"
        raise Problem(
            f"The model cannot be saved: {error}. {remedy} and try again: what has arrived is kept."
        ) from None
