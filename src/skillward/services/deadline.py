"""Until its last caller has moved."""

from skillward.services.threads import within as within
