"""The files under /etc by which some distributions are known."""


def os_release(**fields):
    return {"os-release": "".join(f'{key}="{value}"\n' for key, value in fields.items())}


DISTRIBUTIONS = {
    "debian": {
        **os_release(PRETTY_NAME="Debian GNU/Linux 12 (bookworm)", NAME="Debian GNU/Linux",
                     VERSION_ID="12", VERSION="12 (bookworm)", VERSION_CODENAME="bookworm",
                     ID="debian"),
        "debian_version": "12.5\n"},
    "ubuntu": {
        **os_release(PRETTY_NAME="Ubuntu 22.04.4 LTS", NAME="Ubuntu", VERSION_ID="22.04",
                     VERSION="22.04.4 LTS (Jammy Jellyfish)", VERSION_CODENAME="jammy",
                     ID="ubuntu", ID_LIKE="debian", UBUNTU_CODENAME="jammy"),
        "debian_version": "bookworm/sid\n"},
    "raspbian": {
        **os_release(PRETTY_NAME="Raspbian GNU/Linux 11 (bullseye)", NAME="Raspbian GNU/Linux",
                     VERSION_ID="11", VERSION="11 (bullseye)", VERSION_CODENAME="bullseye",
                     ID="raspbian", ID_LIKE="debian"),
        "debian_version": "11.9\n"},
    "testing": {
        **os_release(PRETTY_NAME="Debian GNU/Linux trixie/sid", NAME="Debian GNU/Linux",
                     VERSION_CODENAME="trixie", ID="debian"),
        "debian_version": "trixie/sid\n"},
    "kali": os_release(NAME="Kali GNU/Linux", VERSION_ID="2024.2", VERSION_CODENAME="kali-rolling",
                       ID="kali", ID_LIKE="debian"),
    "devuan": os_release(NAME="Devuan GNU/Linux", VERSION_ID="5", VERSION_CODENAME="daedalus",
                         ID="devuan", ID_LIKE="debian"),
    "mint": os_release(NAME="Linux Mint", VERSION="21.3 (Virginia)", ID="linuxmint",
                       ID_LIKE="ubuntu debian", VERSION_ID="21.3", VERSION_CODENAME="virginia"),
    "alpine": {
        **os_release(NAME="Alpine Linux", ID="alpine", VERSION_ID="3.19.1"),
        "alpine-release": "3.19.1\n"},
    "openwrt": {
        **os_release(NAME="OpenWrt", VERSION="23.05.3", ID="openwrt", ID_LIKE="lede openwrt",
                     VERSION_ID="23.05.3"),
        "openwrt_release": "DISTRIB_ID='OpenWrt'\nDISTRIB_RELEASE='23.05.3'\n"},
    "buildroot": os_release(NAME="Buildroot", VERSION="2024.02", ID="buildroot",
                            VERSION_ID="2024.02"),
    "fedora": {
        **os_release(NAME="Fedora Linux", VERSION="40 (Server Edition)", ID="fedora",
                     VERSION_ID="40", VERSION_CODENAME=""),
        "redhat-release": "Fedora release 40 (Forty)\n"},
    "rhel": {
        **os_release(NAME="Red Hat Enterprise Linux", VERSION="9.4 (Plow)", ID="rhel",
                     ID_LIKE="fedora", VERSION_ID="9.4"),
        "redhat-release": "Red Hat Enterprise Linux release 9.4 (Plow)\n"},
    "centos": {
        **os_release(NAME="CentOS Linux", VERSION="7 (Core)", ID="centos", ID_LIKE="rhel fedora",
                     VERSION_ID="7"),
        "centos-release": "CentOS Linux release 7.9.2009 (Core)\n",
        "redhat-release": "CentOS Linux release 7.9.2009 (Core)\n"},
    "stream": {
        **os_release(NAME="CentOS Stream", VERSION="9", ID="centos", ID_LIKE="rhel fedora",
                     VERSION_ID="9"),
        "centos-release": "CentOS Stream release 9\n",
        "redhat-release": "CentOS Stream release 9\n"},
    "euler": os_release(NAME="openEuler", VERSION="24.09", ID="openEuler", VERSION_ID="24.09"),
    "flatcar": os_release(NAME="Flatcar Container Linux by Kinvolk", ID="flatcar",
                          ID_LIKE="coreos", VERSION_ID="3815.2.3"),
    "rocky": {
        **os_release(NAME="Rocky Linux", VERSION="9.3 (Blue Onyx)", ID="rocky",
                     ID_LIKE="rhel centos fedora", VERSION_ID="9.3"),
        "redhat-release": "Rocky Linux release 9.3 (Blue Onyx)\n"},
    "alma": {
        **os_release(NAME="AlmaLinux", VERSION="9.4 (Seafoam Ocelot)", ID="almalinux",
                     ID_LIKE="rhel centos fedora", VERSION_ID="9.4"),
        "redhat-release": "AlmaLinux release 9.4 (Seafoam Ocelot)\n"},
    "oracle": {
        **os_release(NAME="Oracle Linux Server", VERSION="8.9", ID="ol", ID_LIKE="fedora",
                     VERSION_ID="8.9"),
        "oracle-release": "Oracle Linux Server release 8.9\n"},
    "amazon": {
        **os_release(NAME="Amazon Linux", VERSION="2023", ID="amzn", ID_LIKE="fedora",
                     VERSION_ID="2023"),
        "system-release": "Amazon Linux release 2023 (Amazon Linux)\n"},
    "arch": {**os_release(NAME="Arch Linux", ID="arch", BUILD_ID="rolling"), "arch-release": ""},
    "manjaro": {**os_release(NAME="Manjaro Linux", ID="manjaro", ID_LIKE="arch"),
                "arch-release": "Manjaro Linux\n"},
    "tumbleweed": os_release(NAME="openSUSE Tumbleweed", ID="opensuse-tumbleweed",
                             ID_LIKE="opensuse suse", VERSION_ID="20240601"),
    "sles-first": os_release(NAME="SLES", VERSION="15", VERSION_ID="15", ID="sles", ID_LIKE="suse",
                             PRETTY_NAME="SUSE Linux Enterprise Server 15"),
    "leap": os_release(NAME="openSUSE Leap", VERSION="15.5", ID="opensuse-leap",
                       ID_LIKE="suse opensuse", VERSION_ID="15.5"),
    "sles": os_release(NAME="SLES", VERSION="15-SP5", VERSION_ID="15.5", ID="sles", ID_LIKE="suse",
                       PRETTY_NAME="SUSE Linux Enterprise Server 15 SP5"),
    "gentoo": {
        **os_release(NAME="Gentoo", ID="gentoo", VERSION_ID="2.15"),
        "gentoo-release": "Gentoo Base System release 2.15\n"},
    "nixos": os_release(NAME="NixOS", ID="nixos", VERSION="24.05 (Uakari)", VERSION_ID="24.05",
                        VERSION_CODENAME="uakari"),
}
