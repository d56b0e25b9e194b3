from tests.security.guarded import open_shop, shop  # noqa: F401
from tests.support.places import minio, s3  # noqa: F401
