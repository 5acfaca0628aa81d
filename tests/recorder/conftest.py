# On Python 3.11 pySHACL's import replaces the finder of package metadata on sys.meta_path. If that
# first happened inside pytester, which restores the list, no later test would find any package.
import pyshacl  # noqa: F401
