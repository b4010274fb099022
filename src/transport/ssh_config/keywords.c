#include "transport/ssh_config/keywords.h"

#include <strings.h>

static const struct mb_ssh_keyword keywords[] = {
    {"AddressFamily", MB_SSH_HONOURED, NULL},
    {"BatchMode", MB_SSH_HONOURED, NULL},
    {"Ciphers", MB_SSH_HONOURED, NULL},
    {"ConnectTimeout", MB_SSH_HONOURED, NULL},
    {"GlobalKnownHostsFile", MB_SSH_HONOURED, NULL},
    {"GSSAPIAuthentication", MB_SSH_HONOURED, NULL},
    {"HashKnownHosts", MB_SSH_HONOURED, NULL},
    {"Host", MB_SSH_HONOURED, NULL},
    {"HostKeyAlgorithms", MB_SSH_HONOURED, NULL},
    {"HostKeyAlias", MB_SSH_HONOURED, NULL},
    {"HostName", MB_SSH_HONOURED, NULL},
    {"IdentitiesOnly", MB_SSH_HONOURED, NULL},
    {"IdentityAgent", MB_SSH_HONOURED, NULL},
    {"IdentityFile", MB_SSH_HONOURED, NULL},
    {"IgnoreUnknown", MB_SSH_HONOURED, NULL},
    {"Include", MB_SSH_HONOURED, NULL},
    {"KbdInteractiveAuthentication", MB_SSH_HONOURED, NULL},
    {"KexAlgorithms", MB_SSH_HONOURED, NULL},
    {"MACs", MB_SSH_HONOURED, NULL},
    {"Match", MB_SSH_HONOURED, NULL},
    {"PasswordAuthentication", MB_SSH_HONOURED, NULL},
    {"Port", MB_SSH_HONOURED, NULL},
    {"PreferredAuthentications", MB_SSH_HONOURED, NULL},
    {"PubkeyAcceptedAlgorithms", MB_SSH_HONOURED, NULL},
    {"PubkeyAuthentication", MB_SSH_HONOURED, NULL},
    {"RequiredRSASize", MB_SSH_HONOURED, NULL},
    {"SendEnv", MB_SSH_HONOURED, NULL},
    {"SetEnv", MB_SSH_HONOURED, NULL},
    {"StrictHostKeyChecking", MB_SSH_HONOURED, NULL},
    {"User", MB_SSH_HONOURED, NULL},
    {"UserKnownHostsFile", MB_SSH_HONOURED, NULL},

    {"AddKeysToAgent", MB_SSH_MOOT, NULL},
    {"CanonicalDomains", MB_SSH_MOOT, NULL},
    {"CanonicalizeFallbackLocal", MB_SSH_MOOT, NULL},
    {"CanonicalizeMaxDots", MB_SSH_MOOT, NULL},
    {"CanonicalizePermittedCNAMEs", MB_SSH_MOOT, NULL},
    {"CASignatureAlgorithms", MB_SSH_MOOT, NULL},
    {"ClearAllForwardings", MB_SSH_MOOT, NULL},
    {"EnableEscapeCommandline", MB_SSH_MOOT, NULL},
    {"EnableSSHKeysign", MB_SSH_MOOT, NULL},
    {"EscapeChar", MB_SSH_MOOT, NULL},
    {"ExitOnForwardFailure", MB_SSH_MOOT, NULL},
    {"FingerprintHash", MB_SSH_MOOT, NULL},
    {"ForwardX11Timeout", MB_SSH_MOOT, NULL},
    {"ForwardX11Trusted", MB_SSH_MOOT, NULL},
    {"GatewayPorts", MB_SSH_MOOT, NULL},
    {"GSSAPIDelegateCredentials", MB_SSH_MOOT, NULL},
    {"GSSAPIKexAlgorithms", MB_SSH_MOOT, NULL},
    {"GSSAPITrustDns", MB_SSH_MOOT, NULL},
    {"HostbasedAcceptedAlgorithms", MB_SSH_MOOT, NULL},
    {"IPQoS", MB_SSH_MOOT, NULL},
    {"LocalCommand", MB_SSH_MOOT, NULL},
    {"LogLevel", MB_SSH_MOOT, NULL},
    {"LogVerbose", MB_SSH_MOOT, NULL},
    {"NumberOfPasswordPrompts", MB_SSH_MOOT, NULL},
    {"ObscureKeystrokeTiming", MB_SSH_MOOT, NULL},
    {"Protocol", MB_SSH_MOOT, NULL},
    {"RequestTTY", MB_SSH_MOOT, NULL},
    {"ServerAliveCountMax", MB_SSH_MOOT, NULL},
    {"ServerAliveInterval", MB_SSH_MOOT, NULL},
    {"StreamLocalBindMask", MB_SSH_MOOT, NULL},
    {"StreamLocalBindUnlink", MB_SSH_MOOT, NULL},
    {"SyslogFacility", MB_SSH_MOOT, NULL},
    {"TCPKeepAlive", MB_SSH_MOOT, NULL},
    {"UpdateHostKeys", MB_SSH_MOOT, NULL},
    {"UseKeychain", MB_SSH_MOOT, NULL},
    {"UseRoaming", MB_SSH_MOOT, NULL},
    {"VisualHostKey", MB_SSH_MOOT, NULL},
    {"WarnWeakCrypto", MB_SSH_MOOT, NULL},
    {"XAuthLocation", MB_SSH_MOOT, NULL},

    {"Compression", MB_SSH_TUNING, NULL},
    {"ControlMaster", MB_SSH_TUNING, NULL},
    {"ControlPath", MB_SSH_TUNING, NULL},
    {"ControlPersist", MB_SSH_TUNING, NULL},

    {"CanonicalizeHostname", MB_SSH_FOREIGN, "no"},
    {"CertificateFile", MB_SSH_FOREIGN, "none"},
    {"CheckHostIP", MB_SSH_FOREIGN, "no"},
    {"ConnectionAttempts", MB_SSH_FOREIGN, "1"},
    {"ForwardAgent", MB_SSH_FOREIGN, "no"},
    {"ForwardX11", MB_SSH_FOREIGN, "no"},
    {"GSSAPIKeyExchange", MB_SSH_FOREIGN, "no"},
    {"HostbasedAuthentication", MB_SSH_FOREIGN, "no"},
    {"KnownHostsCommand", MB_SSH_FOREIGN, "none"},
    {"NoHostAuthenticationForLocalhost", MB_SSH_FOREIGN, "no"},
    {"PermitLocalCommand", MB_SSH_FOREIGN, "no"},
    {"PKCS11Provider", MB_SSH_FOREIGN, "none"},
    {"ProxyCommand", MB_SSH_FOREIGN, "none"},
    {"ProxyJump", MB_SSH_FOREIGN, "none"},
    {"RemoteCommand", MB_SSH_FOREIGN, "none"},
    {"RevokedHostKeys", MB_SSH_FOREIGN, "none"},
    {"Tunnel", MB_SSH_FOREIGN, "no"},
    {"VerifyHostKeyDNS", MB_SSH_FOREIGN, "no"},
};

static const struct {
    const char *old, *current;
} renamed[] = {
    {"ChallengeResponseAuthentication", "KbdInteractiveAuthentication"},
    {"HostbasedKeyTypes", "HostbasedAcceptedAlgorithms"},
    {"KeepAlive", "TCPKeepAlive"},
    {"PubkeyAcceptedKeyTypes", "PubkeyAcceptedAlgorithms"},
};

const struct mb_ssh_keyword *mb_ssh_keyword(const char *name)
{
    for (size_t i = 0; i < MB_COUNT(renamed); i++) {
        if (strcasecmp(name, renamed[i].old) == 0)
            name = renamed[i].current;
    }
    for (size_t i = 0; i < MB_COUNT(keywords); i++) {
        if (strcasecmp(name, keywords[i].name) == 0)
            return &keywords[i];
    }
    return NULL;
}
