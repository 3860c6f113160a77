"""The prefixes with which a link leads to another wiki."""

from pydantic import BaseModel, field_serializer

from wikiedits_assets.mediawiki.wikis import language_of

_LANGUAGES = """
    aa ab ace ady af ak als alt am ami an ang ann anp ar arc ary arz as ast atj av avk awa ay az
    azb ba ban bar bat-smg bbc bcl be be-tarask be-x-old bew bg bh bi bjn blk bm bn bo bpy br bs
    btm bug bxr ca cbk-zam cdo ce ceb ch cho chr chy ckb co cr crh cs csb cu cv cy cz da dag de
    dga din diq dk dsb dtp dty dv dz ee el eml en eo epo es et eu ext fa fat ff fi fiu-vro fj fo
    fon fr frp frr fur fy ga gag gan gcr gd gl glk gn gom gor got gpe gsw gu guc gur guw gv ha
    hak haw he hi hif ho hr hsb ht hu hy hyw hz ia iba id ie ig igl ii ik ilo inh io is it iu ja
    jam jbo jp jv ka kaa kab kbd kbp kcg kg kge ki kj kk kl km kn knc ko koi kr krc ks ksh ku
    kus kv kw ky la lad lb lbe lez lfn lg li lij lld lmo ln lo lrc lt ltg lv lzh mad mai map-bms
    mdf mg mh mhr mi min minnan mk ml mn mni mnw mo mos mr mrj ms mt mus mwl my myv mzn na nah
    nan nap nb nds nds-nl ne new ng nia nl nn no nov nqo nr nrm nso nup nv ny oc olo om or os pa
    pag pam pap pcd pcm pdc pfl pi pih pl pms pnb pnt ps pt pwn qu rki rm rmy rn ro roa-rup
    roa-tara rsk ru ru-sib rue rup rw sa sah sat sc scn sco sd se sg sgs sh shi shn shy si
    simple sk skr sl sm smn sn so sq sr srn ss st stq su sv sw syl szl szy ta tay tcy tdd te tet
    tg th ti tig tk tl tlh tly tn to tok tokipona tpi tr trv ts tt tum tw ty tyv udm ug uk ur uz
    ve vec vep vi vls vo vro wa war wo wuu xal xh xmf yi yo yue za zea zgh zh zh-cfr
    zh-classical zh-cn zh-min-nan zh-tw zh-yue zu
"""
_OF_MEDIAWIKI = """
    acronym advogato arxiv c2find cache commons dictionary doi drumcorpswiki dwjwiki elibre
    emacswiki foldoc foxwiki freebsdman gentoo-wiki google googlegroups hammondwiki hrwiki imdb
    kmwiki linuxwiki lojban lqwiki meatball mediawikiwiki memoryalpha metawiki metawikimedia
    mozillawiki mw oeis openwiki pmid pythoninfo rfc s23wiki seattlewireless senseislibrary
    shoutwiki squeak tmbw tmnet theopedia twiki uncyclopedia unreal usemod wiki wikia wikibooks
    wikidata wikif1 wikihow wikinfo wikimedia wikinews wikipedia wikiquote wikisource
    wikispecies wikiversity wikivoyage wikt wiktionary
"""
_OF_WIKIMEDIA = """
    b betawikiversity bugzilla c d f foundation gerrit gutenberg incubator iarchive m mail
    mailarchive mediazilla meta n nost oldwikisource outreach phab phabricator q s species
    strategy sulutil testwiki toolforge toollabs tools translatewiki v voy w wikifunctions
    wikimania wikitech wmf
"""


class Interwikis(BaseModel, frozen=True):
    """A wiki's prefixes, in lower case."""

    languages: frozenset[str] = frozenset()
    """Those of its editions in other languages."""
    others: frozenset[str] = frozenset()
    own: frozenset[str] = frozenset()
    """Those that lead back to the wiki itself."""

    @field_serializer("*")
    def _in_order(self, prefixes: frozenset[str]) -> list[str]:
        return sorted(prefixes)


def usual_interwikis(wikimedia_domain: str | None) -> Interwikis:
    """Returns the prefixes of a new MediaWiki and of Wikimedia, for a wiki that has not said."""
    return Interwikis(
        languages=frozenset(_LANGUAGES.split()),
        others=frozenset((_OF_MEDIAWIKI + _OF_WIKIMEDIA).split()),
        own=frozenset(filter(None, [language_of(wikimedia_domain)])),
    )
