"""A replacement parser need not serve `ProfileService`; its trees are then profiled here."""

from collections.abc import Iterable, Iterator

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import ProfileService
from arduo_api.v1.profile_pb2 import (
    ProfileRequest,
    ProfileResponse,
    ProfileServiceInfoRequest,
    ProfileServiceInfoResponse,
)


class ProfileFallback:
    """Asks the syntax service once whether it profiles, and keeps to the answer."""

    def __init__(self, remote: ProfileService, embedded: ProfileService) -> None:
        self._remote, self._embedded = remote, embedded
        self._chosen: ProfileService | None = None

    def info(self, request: ProfileServiceInfoRequest, call: Call) -> ProfileServiceInfoResponse:
        try:
            return self._service(call).info(request, call)
        except ArduoError as error:
            self._fall_back(error)
        return self._embedded.info(request, call)

    def profile(self, requests: Iterable[ProfileRequest], call: Call) -> Iterator[ProfileResponse]:
        try:
            yield from self._service(call).profile(requests, call)
        except ArduoError as error:
            self._fall_back(error)  # another parser has taken over the address
            if isinstance(requests, Iterator):  # some of them are spent
                cause = "the syntax service was replaced during the call; try again"
                raise ArduoError(Reason.UNAVAILABLE, cause) from None
            yield from self._embedded.profile(requests, call)

    def _service(self, call: Call) -> ProfileService:
        if self._chosen is None:
            try:
                self._remote.info(ProfileServiceInfoRequest(), call)
                self._chosen = self._remote
            except ArduoError as error:
                self._fall_back(error)
        return self._chosen or self._embedded

    def _fall_back(self, error: ArduoError) -> None:
        """Profiles here from now on if the error says that the service is absent; else raises it."""
        if error.reason is not Reason.NOT_SERVED:
            raise error
        self._chosen = self._embedded
